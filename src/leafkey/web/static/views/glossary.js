import { cautions, terms, termsOf } from "../state/reference.js";
import { capital, html, spoken, termDrawing, termExample } from "./parts.js";

export const glossaryView = () => html`
  <h1>Glossary</h1>
  <p class="lead">The words for looking at a leaf. <a href="#practice">Practise them</a>.</p>
  ${[...new Set(terms.map((term) => term.group))].map((group) => html`
    <h2>${group}</h2>
    <ul class="tiles">
      ${termsOf(group).map((term) => html`
        <li class="card">${termDrawing(term)}<div><h3>${capital(spoken(term.name))}</h3><p>${term.definition}</p>${termExample(term)}</div></li>`)}
    </ul>`)}
  <h2>Cautions</h2>
  <ul id="cautions" class="tiles">
    ${Object.entries(cautions).map(([flag, meaning]) => html`
      <li class="card"><div><h3>${capital(spoken(flag))}</h3><p class="quiet">${meaning}</p></div></li>`)}
  </ul>`;
