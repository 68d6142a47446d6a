// Where a tree stands: for naming it, and for its record.
import { districtOf, here, placeCalled, townsCalled, townsJob } from "../state/places.js";
import { say, set, setting, setTransient, transient } from "../state/store.js";
import { photoPosition, recordedPlace, setPlace } from "../state/trees.js";
import { html, progressOf, reporting, waiting, when } from "./parts.js";

export function placeInWords(place) {
  if (!place) return "No place";
  const degrees = place.position.join(", ");
  const words = { photo: `Where the photo was taken: ${degrees}`, here: `Where you stood: ${degrees}`, degrees: `At ${degrees}`, district: `Near ${degrees}` };
  return (words[place.kind] ?? `Near ${place.name}`) + (place.isUsual ? " (your usual place)" : "");
}

function placeForm(view, choose) {
  const typed = transient.typedPlace ?? "";
  const pick = reporting(view, async (event) => {
    event.preventDefault();
    choose(placeCalled(typed));
  });
  return html`
    <form class="row" @submit=${pick}>
      <label class="field">Nearest town, or latitude and longitude
        <input required autocomplete="off" maxlength="80" .value=${typed} @input=${({ target }) => setTransient({ typedPlace: target.value })}>
      </label>
      <button ?disabled=${townsJob()}>Set</button>
    </form>
    ${progressOf(townsJob(), "Loading the towns…")}
    <div class="options">${townsCalled(typed).all.map((town) => html`<button @click=${() => choose(town)}>${town.name}</button>`)}</div>
    <p class="quiet">Towns are from GeoNames (CC BY 4.0).</p>`;
}

/** With no `tree`, it sets the usual place, which the trees to come start with. */
export function placePicker(tree) {
  const view = tree ? "place" : "identify";
  const place = tree ? recordedPlace(tree) : setting("place");
  // The usual place is only for naming, so no more than the district of a position is kept.
  const asUsual = (chosen) => (chosen?.kind === "here" ? districtOf(chosen) : chosen);

  function choose(chosen) {
    tree ? setPlace(tree, chosen) : set("place", asUsual(chosen));
    say(view, tree && chosen && "The place is set for this tree only.", { label: "Make it my usual place", act: () => set("place", asUsual(chosen)) });
    setTransient({ isPicking: false, typedPlace: "" });
  }
  return html`
    <div class="place">
      <p>${place ? `${placeInWords(place)}. Trees that grow there are favoured.` : "Saying where you are makes the name surer."}</p>
      <div class="row">
        <button @click=${reporting(view, async () => choose(await here()))}>Use my location</button>
        <button data-focus="true" aria-expanded=${Boolean(transient.isPicking)} @click=${() => setTransient({ isPicking: !transient.isPicking })}>Pick a place</button>
        ${when(place && place.kind !== "photo", () => html`<button @click=${() => choose(undefined)}>${tree && photoPosition(tree) ? "Use the photo’s place" : "Forget the place"}</button>`)}
      </div>
      ${when(transient.isLocating, () => waiting("Asking the browser where you are…"))}
      ${when(transient.isPicking, () => placeForm(view, choose))}
    </div>`;
}
