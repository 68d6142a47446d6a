/**
 * Records under keys of the form `kind/id` or `kind/id/page`. `onWrite(key, value)` hears of each change, and
 * `hold` makes one without it.
 */
export function recordStore(entries, onWrite) {
  const [byKind, keysById] = [new Map(), new Map()];
  const group = (groups, name, Kind) => groups.get(name) ?? groups.set(name, new Kind()).get(name);
  let revision = 0;

  function hold(key, value) {
    const [kind, id] = key.split("/");
    const [records, keys] = [group(byKind, kind, Map), group(keysById, id, Set)];
    value === undefined ? (records.delete(key), keys.delete(key)) : (records.set(key, value), keys.add(key));
    revision++;
  }
  const write = (key, value) => (hold(key, value), onWrite(key, value));
  const get = (kind, id = "") => byKind.get(kind)?.get(`${kind}/${id}`);
  const put = (kind, id, value) => write(`${kind}/${id}`, value);
  const remove = (id) => [...(keysById.get(id) ?? [])].forEach((key) => write(key));
  entries.forEach(([key, value]) => hold(key, value));

  return {
    hold, get, put,
    all: (kind) => [...(byKind.get(kind)?.values() ?? [])].sort((a, b) => a.added - b.added),
    /** Does nothing to a record that has been removed. */
    change: (kind, id, values) => get(kind, id) && put(kind, id, { ...get(kind, id), ...values }),
    /** Removes every record under an id. */
    remove,
    removeAll: () => [...keysById.keys()].forEach(remove),
    setting: (name) => get("setting", name),
    set: (name, value) => put("setting", name, value),
    /** A function of the records that is computed again only after one has changed. */
    derived(compute) {
      let value, computedAt;
      return () => (computedAt === revision ? value : ((computedAt = revision), (value = compute())));
    },
  };
}
