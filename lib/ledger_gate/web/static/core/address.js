// The place in the console is the address's fragment, such as #/activity?verdict=deny.

export function link(path, parameters = {}) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value),
  ).toString();
  return `#/${path}${query && `?${query}`}`;
}

export function here() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { path, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Notes a screen's state in the address, without drawing it again. */
export const remember = (parameters) =>
  history.replaceState(null, "", link(here().path, parameters));
