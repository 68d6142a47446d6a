// A drawing that can be zoomed and panned, with handles to drag. Leaflet, the map library, handles the gestures.
import { render } from "../vendor/lit-html/lit-html.js";
import { distance, rounded } from "../geometry.js";

const [FINGER_PX, STAIRCASE_PX] = [14, 1.5];
const placed = ([x, y]) => L.latLng(-y, x);
const pointAt = ({ lng, lat }) => rounded([lng, -lat]);

/**
 * Its `content` has the photo's `size`, the `drawing`, `handles` by name, and the box to `focus` on whenever `focusKey`
 * changes. It calls `onTap(point, reach)`, `onMove(name, point)` and, if that is given, `onStroke(points)`.
 */
customElements.define("zoom-view", class extends HTMLElement {
  #map; #overlay; #content; #shownKey; #dragged; #wasDrawing;
  #handles = new Map();
  #resizing = new ResizeObserver(() => this.#fit());

  set content(content) {
    this.#content = content;
    if (this.#map) this.#show();
  }

  connectedCallback() {
    this.#map = L.map(this, {
      crs: L.CRS.Simple, minZoom: -8, maxZoom: 4, zoomSnap: 0, attributionControl: false, doubleClickZoom: false,
      boxZoom: false, keyboardPanDelta: 16, wheelPxPerZoomLevel: 90,
    }).setView([0, 0], 0);
    this.#overlay = L.svgOverlay(document.createElement("div"), [[0, 0], [1, 1]]).addTo(this.#map);
    this.#map.zoomControl.getContainer().dataset.repeats = "";
    // A click follows the end of a stroke, which may have changed the tool by then.
    this.#map.on("click", ({ originalEvent }) => this.#wasDrawing || this.#tap(this.#pointOf(originalEvent)));
    this.#map.on("keydown", ({ originalEvent: { key, target } }) => key === "Enter" && target === this && this.#tap(pointAt(this.#map.getCenter())));
    this.onpointerdown = (event) => {
      this.#wasDrawing = Boolean(this.#content.onStroke);
      if (this.#wasDrawing && !event.button && !event.target.closest(".leaflet-control")) this.#draw(event);
    };
    // Chromium would take a quick stroke for a fling, and swallow the next tap to stop it.
    this.addEventListener("touchmove", (event) => this.#wasDrawing && event.preventDefault(), { passive: false });
    // A browser would drag the photo, and cancel the stroke.
    this.ondragstart = () => false;
    this.#resizing.observe(this);
    this.#show();
  }

  disconnectedCallback() {
    this.#resizing.disconnect();
    this.#map.remove();
    this.#map = null;
  }

  get #reach() {
    return FINGER_PX / 2 ** this.#map.getZoom();
  }

  /** Leaflet's own conversion rounds to whole pixels of the screen. */
  #pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.querySelector(".photo").getScreenCTM().inverse());
    return rounded([x, y]);
  }

  #tap(point) {
    if (point.every((value, axis) => value < this.#content.size[axis])) this.#content.onTap(point, this.#reach);
  }

  #draw(down) {
    // A second finger makes it a pinch.
    if (!down.isPrimary) return this.onpointercancel?.();
    const points = [this.#pointOf(down)];
    const trail = L.polyline([], { className: "trail", interactive: false }).addTo(this.#map);
    this.setPointerCapture(down.pointerId);
    this.onpointermove = (event) => {
      if (event.pointerId !== down.pointerId) return;
      const point = this.#pointOf(event);
      if (distance(point, points.at(-1)) > this.#reach / 7) trail.setLatLngs((points.push(point), points.map(placed)));
    };
    this.onpointercancel = () => {
      trail.remove();
      this.onpointermove = this.onpointerup = this.onpointercancel = null;
    };
    this.onpointerup = (event) => {
      this.onpointercancel();
      points.push(this.#pointOf(event));
      points.some((point) => distance(point, points[0]) > this.#reach) ? this.#content.onStroke(this.#straightened(points)) : this.#tap(points[0]);
    };
  }

  /** Without the staircase of the screen's pixels, which would be read as teeth on a large scan. */
  #straightened(points) {
    return L.LineUtil.simplify(points.map((point) => L.point(point)), STAIRCASE_PX / 2 ** this.#map.getZoom()).map(({ x, y }) => [x, y]);
  }

  #fit() {
    this.#map?.invalidateSize().fitBounds(L.latLngBounds(this.#content.focus.map(placed)), { animate: false, padding: [28, 28] });
  }

  #show() {
    const { size, drawing, handles, focusKey, onStroke } = this.#content;
    render(drawing, this.#overlay.getElement());
    if (focusKey !== this.#shownKey) {
      this.#shownKey = focusKey;
      this.#overlay.setBounds(L.latLngBounds(placed([-0.5, -0.5]), placed(size.map((side) => side - 0.5))));
      this.#fit();
    }
    this.#map.dragging[onStroke ? "disable" : "enable"]();
    for (const [name, marker] of this.#handles) if (!handles[name]) this.#handles.delete(name), marker.remove();
    for (const [name, point] of Object.entries(handles)) {
      if (!this.#handles.has(name)) this.#handles.set(name, this.#handle(name, point));
      if (this.#dragged !== name) this.#handles.get(name).setLatLng(placed(point));
    }
  }

  #handle(name, point) {
    const icon = L.divIcon({ className: `handle ${name}`, iconSize: [40, 40], html: name[0].toUpperCase() });
    return L.marker(placed(point), { icon, draggable: true, keyboard: false, autoPan: true })
      .on("dragstart", () => (this.#dragged = name))
      .on("dragend", ({ target }) => {
        this.#dragged = null;
        this.#content.onMove(name, pointAt(target.getLatLng()));
      })
      .addTo(this.#map);
  }
});
