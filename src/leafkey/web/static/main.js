import { byId } from "./dom.js";
import { addLeaf, startWith } from "./identify.js";
import { addScan } from "./measure.js";

function route() {
  const links = [...document.querySelectorAll("nav a")];
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    byId(link.hash.slice(1)).hidden = link !== chosen;
    link.ariaCurrent = link === chosen ? "page" : null;
  }
  scrollTo(0, 0);
}

function receive(event, files) {
  document.body.classList.remove("dragging");
  if (!files.length) return;
  event.preventDefault();
  if (location.hash === "#measure") return [...files].forEach(addScan);
  location.hash = "#identify";
  startWith(files[0]);
}

for (const [id, take] of Object.entries({ photo: startWith, another: addLeaf, scans: addScan }))
  byId(id).addEventListener("change", ({ target }) => {
    [...target.files].forEach((file) => take(file));
    target.value = "";
  });
for (const button of document.querySelectorAll("[data-opens]"))
  button.addEventListener("click", () => byId(button.dataset.opens).click());

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => receive(event, event.dataTransfer.files));
addEventListener("paste", (event) => receive(event, event.clipboardData.files));
addEventListener("hashchange", route);
route();
