// Places as people give them: a town, a latitude and longitude, or the browser's own position.
// A place is its `kind`, a `name`, a `position` and, unless it is exact, an `uncertainty` in metres.
import { referenceData } from "./backend.js";
import { groupBy } from "./groups.js";
import { jobQueue } from "./jobs.js";
import { setTransient, transient } from "./store.js";

const MOST_SUGGESTED = 6;
const [TOWN_METRES, DISTRICT_METRES] = [50000, 8000];
const LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" };
const TYPED_OUT = { ä: "ae", ö: "oe", ü: "ue", å: "aa", ø: "oe" };

const plain = (text) => text.toLowerCase().replace(/[øłđðıßæœþ]/g, (letter) => LETTERS[letter]).normalize("NFD")
  .replace(/\bsaint\b/g, "st").replace(/[^\p{L}\p{N}]/gu, "");
const spellings = (name) => [name, name.toLowerCase().replace(/[äöüåø]/g, (letter) => TYPED_OUT[letter])].map(plain);

let towns = [];

export const townsJob = () => transient.isPicking && !towns.length && {
  id: "towns",
  run: (signal) => referenceData("towns", signal),
  done(listed) {
    const countries = new Intl.DisplayNames("en", { type: "region" });
    towns = listed.flatMap(({ names, state, country, position }) => names.map((name) => ({
      keys: spellings(name),
      areas: [state, country, countries.of(country), state + countries.of(country), { GB: "UK", US: "USA" }[country] ?? ""].map(plain),
      place: { kind: "town", name: [name, state, countries.of(country)].filter(Boolean).join(", "), position },
    })));
  },
};
jobQueue(() => [townsJob()].filter(Boolean));

/** The `exact` towns of that name, and `all` whose names begin so. The largest come first. */
export function townsCalled(typed) {
  const [name, area = ""] = typed.split(/,(.*)/).map(plain);
  const inArea = name ? towns.filter(({ areas }) => areas.some((one) => one.startsWith(area))) : [];
  const exact = inArea.filter(({ keys, areas }) => keys.some((key) => name === key || areas.some((one) => name === key + one)));
  const begun = inArea.filter(({ keys }) => keys.some((key) => key.startsWith(name)));
  // A town's names share one position, and it is listed under the first that fits.
  const distinct = (found) => [...groupBy(found, ({ place }) => place.position).values()].map(([{ place }]) => place);
  return { exact: distinct(exact), all: distinct([...exact, ...begun]).slice(0, MOST_SUGGESTED) };
}

const ANGLE = String.raw`([+-]?\d+(?:\.\d+)?)\s*(?:[°º]\s*(?:(\d+(?:\.\d+)?)\s*['′’]\s*(?:(\d+(?:\.\d+)?)\s*(?:["″”]|''))?)?)?`;
const NOTATIONS = [
  [new RegExp(String.raw`^${ANGLE}\s*([NSEW]?)[\s,;]*(?<![\d.])${ANGLE}\s*([NSEW]?)$`), (parts) => [parts.slice(0, 4), parts.slice(4)]],
  [new RegExp(String.raw`^([NSEW])\s*${ANGLE}[\s,;]*([NSEW])\s*${ANGLE}$`), (parts) => [[...parts.slice(1, 4), parts[0]], [...parts.slice(5), parts[4]]]],
];

/** Reads "51.45, -2.59", "51,45; -2,59", "51.45° N, 2.59° W" and 51°27'16"N 2°35'16"W. */
export function positionIn(typed) {
  const bare = typed.toUpperCase().replace(/[−–]/g, "-").replace(/[()]/g, "").trim();
  const hasDecimalCommas = !bare.includes(".") && bare.match(/\d,\d/g)?.length === 2;
  const text = hasDecimalCommas ? bare.replace(/(\d),(\d)/g, "$1.$2") : bare;
  const [pattern, anglesIn] = NOTATIONS.find(([one]) => one.test(text)) ?? [];
  if (!pattern) return undefined;
  const angles = anglesIn(text.match(pattern).slice(1));
  if (/[EW]/.test(angles[0][3])) angles.reverse();
  if (/[EW]/.test(angles[0][3]) || /[NS]/.test(angles[1][3])) return undefined;
  const position = angles.map(([degrees, minutes = 0, seconds = 0, side]) => {
    const size = Math.abs(degrees) + minutes / 60 + seconds / 3600;
    return Number((degrees.startsWith("-") || /[SW]/.test(side) ? -size : size).toFixed(6));
  });
  return Math.abs(position[0]) <= 90 && Math.abs(position[1]) <= 180 ? position : undefined;
}

export function placeCalled(typed) {
  const position = positionIn(typed);
  if (position) return { kind: "degrees", name: position.join(", "), position };
  const { exact, all } = townsCalled(typed);
  const [only, ...others] = exact.length ? exact : all;
  if (only && !others.length) return only;
  throw new Error(only ? "Several towns fit. Choose one from the list."
    : "No such town is listed. Try a larger one nearby, or a latitude and longitude, such as 51.45° N, 2.59° W.");
}

export async function here() {
  if (!isSecureContext) throw new Error("Browsers give no location to a page that is shared over the network. Pick a place by hand.");
  setTransient({ isLocating: true });
  try {
    const { coords } = await new Promise((resolve, reject) => navigator.geolocation.getCurrentPosition(resolve, reject, { timeout: 20000 }));
    const position = [coords.latitude, coords.longitude].map((degrees) => Number(degrees.toFixed(5)));
    return { kind: "here", position, uncertainty: Math.ceil(coords.accuracy) || 1 };
  } catch {
    throw new Error("The browser did not give your location. Allow it, or pick a place by hand.");
  } finally {
    setTransient({ isLocating: false });
  }
}

export const uncertaintyOf = (place) => place.uncertainty ?? { town: TOWN_METRES, district: DISTRICT_METRES }[place.kind];

/** The place to a tenth of a degree, which is all that naming needs. */
export const districtOf = (place) => ({
  ...place,
  kind: place.kind === "town" ? "town" : "district",
  position: place.position.map((degrees) => Number(degrees.toFixed(1))),
  uncertainty: Math.max(DISTRICT_METRES, uncertaintyOf(place) ?? 0),
});
