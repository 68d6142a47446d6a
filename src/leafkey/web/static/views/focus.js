// Drawing a view may remove the control that has the keyboard's focus, which would send it back to the top of the page.

function focusOn(element) {
  if (!element.matches("a, button, input, select, textarea, summary, [tabindex]")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/**
 * Calls `draw`, and then gives any focus that was lost to the nearest part of the page that is left: to what it marks
 * with `data-focus="true"`, or else to the part itself. On a new page it goes to the heading.
 */
export function keepingFocus(isNewPage, draw) {
  const ancestors = [];
  for (let one = document.activeElement; one && one !== document.body; one = one.parentElement) ancestors.push(one);
  draw();
  const [focused, ...others] = ancestors;
  if (!focused || (focused.isConnected && !focused.disabled)) return;
  const main = document.querySelector("main");
  const part = (!isNewPage && others.find((one) => one.isConnected)) || main;
  focusOn(part.querySelector("[data-focus=true]") ?? (part === main ? main.querySelector("h1") : null) ?? part);
}
