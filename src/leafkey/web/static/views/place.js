// Where a tree stands: for naming it, and for its observation.
import { towns } from "../state/reference.js";
import { change, setTransient, transient, say, set, setting } from "../state/store.js";
import { dateOf, photoPosition, placeOf } from "../state/trees.js";
import { html, live, reporting, waiting, when } from "./parts.js";

const TOWN_METRES = 50000;
const plain = (text) => text.normalize("NFD").toLowerCase().replace(/[^a-z]/g, "");

async function here() {
  if (!isSecureContext) throw new Error("Browsers give no location to a page that is shared over the network. Pick a place by hand.");
  setTransient({ isLocating: true });
  try {
    const { coords } = await new Promise((resolve, reject) => navigator.geolocation.getCurrentPosition(resolve, reject, { timeout: 20000 }));
    return { position: [coords.latitude, coords.longitude].map((degrees) => Number(degrees.toFixed(5))), uncertainty: Math.ceil(coords.accuracy) || 1 };
  } catch {
    throw new Error("The browser did not give your location. Allow it, or pick a place by hand.");
  } finally {
    setTransient({ isLocating: false });
  }
}

function placeCalled(typed) {
  const degrees = typed.replaceAll("−", "-").match(/^\s*\(?(-?\d+(?:\.\d+)?)\s*[,; ]\s*(-?\d+(?:\.\d+)?)\)?\s*$/)?.slice(1).map(Number);
  if (degrees && Math.abs(degrees[0]) <= 90 && Math.abs(degrees[1]) <= 180) return { name: degrees.join(", "), position: degrees, kind: "degrees" };
  const named = Object.keys(towns).filter((name) => plain(typed) && plain(name).startsWith(plain(typed)));
  if (named.length === 1) return { name: named[0], position: towns[named[0]], kind: "town" };
  throw new Error("Pick the nearest town on the list, or type a latitude and longitude, such as 51.5, -0.12.");
}

/** With no `tree`, it is for the trees to come. */
export function placePicker(tree) {
  const view = tree ? "place" : "identify";
  const place = tree ? placeOf(tree) : setting("place");

  function choose(chosen) {
    set("place", chosen);
    if (tree) change("tree", tree.id, { place: chosen, usualPlace: undefined });
    say(view, null);
    setTransient({ isPicking: false });
  }
  // Naming needs only the district, and no more is kept.
  const locate = reporting(view, async () =>
    choose({ name: "where you were", kind: "district", position: (await here()).position.map((degrees) => Number(degrees.toFixed(1))) }));
  const pick = reporting(view, async (event) => {
    event.preventDefault();
    choose(placeCalled(event.target.elements.town.value));
  });
  const state = place ? `Trees that grow near ${place.kind === "district" ? "your location" : place.name} are favoured.`
    : tree && photoPosition(tree) ? "The photo says where it was taken, and that is used." : "Saying where you are makes the name surer.";
  return html`
    <div class="place">
      <p>${state}</p>
      <div class="row">
        <button @click=${locate}>Use my location</button>
        <button aria-expanded=${Boolean(transient.isPicking)} @click=${() => setTransient({ isPicking: !transient.isPicking })}>Pick a place</button>
        ${when(place, () => html`<button @click=${() => choose(undefined)}>Forget the place</button>`)}
      </div>
      ${when(transient.isLocating, () => waiting("Asking the browser where you are…"))}
      ${when(transient.isPicking, () => html`
        <form class="row" @submit=${pick}>
          <label class="field">Nearest town, or latitude and longitude <input name="town" list="towns" required autocomplete="off"></label>
          <datalist id="towns">${Object.keys(towns).map((name) => html`<option value=${name}></option>`)}</datalist>
          <button>Set</button>
        </form>`)}
    </div>`;
}

/** The date and position that go into the notebook. Each tree starts with no position. */
export function circumstances(tree) {
  const place = tree.place ?? tree.usualPlace;
  const kind = tree.where?.kind ?? "none";
  const keep = (where) => change("tree", tree.id, { where });
  const options = {
    none: ["No position", async () => keep(undefined)],
    photo: photoPosition(tree) && ["Where the photo was taken", async () => keep({ kind: "photo" })],
    here: [kind === "here" ? `Where I stood: ${tree.where.position.join(", ")}` : "Where I am now", async () => keep({ kind: "here", ...(await here()) })],
    picked: (kind === "picked" || (place && place.kind !== "district")) && [
      `Near ${kind === "picked" ? tree.where.name : place.name}`,
      async () => keep({ ...place, kind: "picked", ...(place.kind === "town" && { locality: `near ${place.name}`, uncertainty: TOWN_METRES }) }),
    ],
  };
  const date = dateOf(tree);
  return html`
    <label class="field">Date <input type="date" .value=${date?.slice(0, 10) ?? ""} @change=${({ target }) => change("tree", tree.id, { date: target.value })}></label>
    ${when(!date, () => html`<p class="quiet">No photo says when it was taken, so there is no date unless you give one.</p>`)}
    <fieldset>
      <legend>Position to export</legend>
      ${Object.entries(options).filter(([, option]) => option).map(([name, [label, act]]) => html`
        <label class="tick"><input type="radio" name="where" .checked=${live(kind === name)} @change=${reporting("observation", act)}> ${label}</label>`)}
    </fieldset>
    ${when(!photoPosition(tree), () => html`<p class="quiet">No photo says where it was taken.</p>`)}`;
}
