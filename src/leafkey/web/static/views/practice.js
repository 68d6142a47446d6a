import { choose, nextQuestion, startRound } from "../state/practice.js";
import { transient } from "../state/store.js";
import { pictureOf } from "../state/trees.js";
import { addressOf, capital, html, keyed, speciesDrawing, speciesLink, speciesTitle, spoken, termDrawing, termExample, when, withTerms } from "./parts.js";

const ASKS = { margin: "What is this margin called?", shape: "What is this shape called?", tree: "Which plant is this from?" };
const ROUNDS = { "A bit of each": Object.keys(ASKS), Margins: ["margin"], Shapes: ["shape"], Trees: ["tree"] };

const titleOf = (kind, option) => (kind === "tree" ? speciesTitle(option) : capital(spoken(option.name)));
const drawingOf = (kind, option, label) => (kind === "tree" ? speciesDrawing : termDrawing)(option, label);

const explanation = (kind, option) => html`
  <li class="card">
    ${drawingOf(kind, option)}
    <div>
      <h3>${kind === "tree" ? speciesLink(option) : titleOf(kind, option)}</h3>
      <p>${kind === "tree" ? withTerms(option.field_marks) : option.definition}</p>
      ${when(option.harm, () => html`<p class="warning">Do not touch. ${option.harm}</p>`)}
      ${when(kind !== "tree", () => termExample(option))}
    </div>
  </li>`;

function questionView({ questions, chosen, at }) {
  const [{ kind, photo, right, options }, given] = [questions[at], chosen[at]];
  return html`
    <p class="eyebrow">${at + 1} of ${questions.length}${photo ? " · your own photo" : ""}</p>
    <h2 data-focus=${!given}>${ASKS[kind]}</h2>
    <div class="question ${given ? "answered" : ""}">
      ${photo && pictureOf(photo) ? html`<img class="drawing" src=${addressOf(pictureOf(photo))} alt="Your photo">` : drawingOf(kind, right, "The leaf to name")}
    </div>
    ${given ? html`
      <h2 data-focus="true">${given === right ? "✓ Right" : `✕ It is ${kind === "tree" ? right.common_name || right.species : spoken(right.name)}`}</h2>
      <ul class="tiles">${explanation(kind, right)}</ul>
      ${when(given !== right, () => html`<p class="quiet">You chose:</p><ul class="tiles">${explanation(kind, given)}</ul>`)}
      <div class="row"><button class="primary" @click=${nextQuestion}>Next</button></div>`
    : html`<div class="options">${options.map((option) => html`<button @click=${() => choose(option)}>${titleOf(kind, option)}</button>`)}</div>`}`;
}

const startView = (round) => html`
  ${when(round, () => html`<h2 data-focus="true">${round.questions.filter(({ right }, i) => right === round.chosen[i]).length} of ${round.questions.length} right</h2>`)}
  <p class="lead">Name the margin, the shape or the tree of six leaves, and see why. Photos whose name you have confirmed join in.</p>
  <div class="options">
    ${Object.entries(ROUNDS).map(([label, kinds], i) => html`<button class=${i ? "" : "primary"} @click=${() => startRound(kinds)}>${label}</button>`)}
  </div>`;

export function practiceView() {
  const { round } = transient;
  return html`<div id="practice"><h1>Practice</h1>${round?.questions[round.at] ? keyed(round.at, questionView(round)) : startView(round)}</div>`;
}
