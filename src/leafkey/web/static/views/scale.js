import { scaleSetOn } from "../state/corrections.js";
import { setTransient, transient } from "../state/store.js";
import { html, keyed, live, number, when } from "./parts.js";

const KINDS = {
  dpi: { label: "Scanner’s resolution", asks: "Dots per inch", source: "the resolution that you gave" },
  paper: { label: "Sheet of paper", asks: "A4, A3, letter, or width x height in cm", example: "A4", suggestions: ["A4", "A3", "A5", "letter", "legal"], source: "the sheet’s edges" },
  markers_cm: { label: "Four markers", asks: "Between their centres: width x height in cm", example: "18x25", source: "the four markers" },
  ruler: { label: "Ruler in the picture", source: "the ruler" },
  px_per_cm: { label: "Two taps", asks: "Between the marks, in cm", source: "your own measure" },
  dots_cm: { label: "Four dots", asks: "Side of the square, in cm", source: "the four dots" },
  reference_cm2: { label: "Disc or square", asks: "Its area, in cm²", source: "the disc or square" },
};

export const scaleKind = () => transient.scaleKind ?? "dpi";

export function scaleLine(page, { leaves: [leaf], scale_note: note }) {
  if (!leaf?.record.px_per_cm) return when(leaf, () => html`<p class="caution">No scale, so sizes are in pixels. ${note}</p>`);
  const source = KINDS[Object.keys(scaleSetOn(page) ?? {})[0]]?.source ?? "the scanner’s own tag";
  return html`<p class="quiet">${number(leaf.record.px_per_cm)} pixels per cm, from ${source}.</p>`;
}

/** A kind with an `example` takes a size as text, which the server checks. */
function amountInput({ example, suggestions = [] }) {
  if (!example) return html`<input name="amount" type="number" min="0.01" max="100000" step="any" required>`;
  return html`
    <input name="amount" type="text" list="size-names" placeholder=${example} maxlength="30" pattern=".*\\S.*" required>
    <datalist id="size-names">${suggestions.map((name) => html`<option value=${name}></option>`)}</datalist>`;
}

/**
 * Each of `targets` is a button's label and what it does with the scale. Nothing that is typed counts until one is
 * pressed. `tappedPx` is the length between two taps, where there is a picture to tap.
 */
export function scaleForm(targets, tappedPx) {
  const kinds = Object.keys(KINDS).filter((name) => name !== "px_per_cm" || tappedPx !== undefined);
  const kind = kinds.includes(scaleKind()) ? scaleKind() : "dpi";
  const lacksTaps = kind === "px_per_cm" && !tappedPx;

  function onSubmit(event) {
    event.preventDefault();
    const { amount } = event.target.elements;
    const value = amount?.type === "number" ? amount.valueAsNumber : amount?.value.trim();
    targets[event.submitter?.value ?? 0][1]({ [kind]: kind === "ruler" || (kind === "px_per_cm" ? Number((tappedPx / value).toPrecision(7)) : value) });
  }
  return html`
    <form class="scale" @submit=${onSubmit}>
      <div class="row">
        <label class="field">Scale from
          <select name="kind" @change=${({ target }) => setTransient({ scaleKind: target.value })}>
            ${kinds.map((name) => html`<option value=${name} .selected=${live(name === kind)}>${KINDS[name].label}</option>`)}
          </select>
        </label>
        ${when(KINDS[kind].asks, (asks) => keyed(kind, html`<label class="field">${asks} ${amountInput(KINDS[kind])}</label>`))}
      </div>
      ${when(lacksTaps, () => html`<p class="caution">Tap two marks on the picture, a known length apart.</p>`)}
      <div class="row">${targets.map(([label], i) => html`<button value=${i} ?disabled=${lacksTaps}>${label}</button>`)}</div>
    </form>`;
}
