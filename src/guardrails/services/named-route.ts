/** For an API with several routes: the one that an arm's URL ends with, if any. */
export function namedRoute<Route extends string>(url: string, routes: readonly Route[]): Route | undefined {
  const path = new URL(url).pathname.replace(/\/+$/, '');
  return routes.find((route) => path.endsWith(route));
}
