export function saveFile(blob, name) {
  const address = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60000);
}

/** Excel reads a CSV as UTF-8 only if it begins with a byte order mark. */
export const saveCsv = (contents, name) => saveFile(new Blob(["\ufeff", contents], { type: "text/csv" }), name);
