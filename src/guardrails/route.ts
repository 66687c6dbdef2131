/** Joins a route to a URL that may be a base, a base ending in the route's first parts (`/v1`), or the full route. */
export function joinRoute(base: string, route: string): URL {
  const url = new URL(base);
  if (route === '') return url;
  const path = url.pathname.replace(/\/+$/, '');
  // The full route under another version, or none, as gateways mount it.
  const tail = route.replace(/^\/v1(?=\/)/, '');
  if (tail !== route && path.endsWith(tail) && !path.endsWith(`/chat${tail}`)) {
    url.pathname = path;
    return url;
  }
  const parts = route.split('/');
  let shared = parts.length;
  while (shared > 1 && !path.endsWith(parts.slice(0, shared).join('/'))) shared--;
  // A base is often given with /v1 even for a route outside it, such as /classify.
  url.pathname = shared === 1 ? path.replace(/\/v1$/, '') + route : [path, ...parts.slice(shared)].join('/');
  return url;
}
