// Each species' prior weight at a position, as in leafkey/species/places.py, from whose tables it works.
import { dot, normalised } from "./vectors.js";

const degrees = (north, east, latitude) => Math.hypot(north, east * Math.cos((latitude * Math.PI) / 180));

const degreesFromRegion = (boxes, [latitude, longitude]) => Math.min(...boxes.map(([south, north, west, east]) =>
  degrees(Math.max(south - latitude, latitude - north, 0), Math.max(west - longitude, longitude - east, 0), latitude)));

export const isCovered = (position, places) => places.regions.some((boxes) => degreesFromRegion(boxes, position) <= places.coverage_degrees);

/** For a position that is covered. */
export function priorAt(position, places) {
  const from = (latitude, longitude) => degrees(latitude - position[0], longitude - position[1], position[0]);
  const regions = normalised(places.regions.map((boxes) => Math.exp(-degreesFromRegion(boxes, position) / places.blend_degrees)));
  const cities = places.cities.map((city) => Math.exp(-((from(...city) / places.city_degrees) ** 2)));
  return places.by_region.map((byRegion, label) => {
    const isNative = places.native_cells[label].some(([south, west]) => from(south + 0.5, west + 0.5) < places.native_degrees);
    return Math.max(dot(byRegion, regions), isNative ? places.native_prior : 0, dot(places.by_city[label], cities));
  });
}
