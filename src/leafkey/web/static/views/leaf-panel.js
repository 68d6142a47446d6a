// The workbench's panel about the selected leaf: its numbers, its terms, and what can be said of it as a whole.
import { addStep, canReset, checkAll, exclude, reset } from "../state/corrections.js";
import { termsOf } from "../state/reference.js";
import { capital, cautionList, html, live, number, spoken, when, withTerms } from "./parts.js";
import * as tools from "./tools.js";

function termPicker(selection, name, group) {
  const chosen = tools.latest(selection, name);
  return html`
    <label class="field">${group}
      <select name=${name} @change=${({ target }) => tools.set(selection, { [name]: target.value })}>
        <option disabled .selected=${live(!chosen)}>Not read</option>
        ${termsOf(group).map((term) => html`<option value=${term.name} .selected=${live(term.name === chosen)}>${capital(spoken(term.name))}</option>`)}
      </select>
    </label>`;
}

export function leafletCount({ page, leaf }) {
  const [count, parted] = [leaf.record.leaflet_count, leaf.leaflets?.length];
  const setCount = ({ target }) => target.value && target.reportValidity() && addStep(page, leaf, { leaflet_count: target.valueAsNumber });
  return html`
    <label class="field">Number of leaflets <input name="leaflet_count" type="number" min="1" max="9999" .value=${count ?? ""} @change=${setCount}></label>
    ${when(count > 1 && parted !== count, () => html`<p class="caution">${parted} of the ${count} are outlined. Split or add the others to give each its row.</p>`)}`;
}

export const isChecked = (leaf) => leaf.record.corrected?.includes("checked");

export function leafPanel(selection) {
  const { page, leaf } = selection;
  const { record } = leaf;
  const unit = record.px_per_cm ? "cm" : "px";
  const percent = (share) => [share && Math.round(1000 * share) / 10, "%"];
  const numbers = {
    Area: [record[`leaf_area_${unit}2`], `${unit}²`],
    Length: [record[`blade_length_${unit}`], unit],
    Width: [record[`blade_width_${unit}`], unit],
    Petiole: [record[`petiole_length_${unit}`], unit],
    ...(record.leaflet_count ? { Leaflets: [record.leaflet_count] } : { Teeth: [record.tooth_count] }),
    Eaten: percent(record.share_eaten),
    Discoloured: percent(record.share_discoloured),
  };
  const unchecked = page.isFresh ? page.detail.leaves.filter((one) => !isChecked(one)) : [];
  const setByHand = record.corrected?.filter((name) => name !== "checked") ?? [];
  return html`
    ${cautionList(record.flags)}
    <dl id="numbers" aria-live="polite" aria-busy=${!page.isFresh}>
      ${Object.entries(numbers).map(([name, [value, suffix]]) => html`<div><dt>${name}</dt><dd data-name=${name}>${number(value)} <small>${(value ?? null) === null ? "" : suffix}</small></dd></div>`)}
    </dl>
    ${when(record.description, () => html`<p>${withTerms(record.description)}</p>`)}
    <div class="row">${termPicker(selection, "leaf_type", "Leaf type")}${termPicker(selection, "margin", "Margin")}</div>
    ${when(setByHand.length, () => html`<p class="quiet">Set by you: ${setByHand.map(spoken).join(", ").replace(/px per cm|dpi/, "scale")}.</p>`)}
    <div class="row small">
      <button aria-keyshortcuts="x" @click=${() => exclude(page, leaf)}>Leave it out</button>
      ${when(leaf.is_withheld, () => html`<button @click=${() => tools.set(selection, { whole: true })}>It is one whole leaf</button>`)}
      ${when(unchecked.length > 1, () => html`<button @click=${() => checkAll(page, unchecked)}>All ${unchecked.length} here look right</button>`)}
      ${when(canReset(page, leaf), () => html`<button @click=${() => reset(page, leaf)}>Drop my changes</button>`)}
    </div>`;
}
