export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const max = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
export const argmax = (values) => values.indexOf(max(values));
export const dot = (one, other) => sum(one.map((value, i) => value * other[i]));
export const meanOf = (vectors) => Array.from(vectors[0], (_, i) => sum(vectors.map((vector) => vector[i])) / vectors.length);

export function normalised(values) {
  const total = sum(values);
  return values.map((value) => value / total);
}

export function softmax(values) {
  const most = max(values);
  return normalised(values.map((value) => Math.exp(value - most)));
}
