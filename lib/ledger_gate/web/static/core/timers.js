/** Runs `action` again and again while the page is visible, until `signal` aborts. */
export function every(milliseconds, signal, action) {
  const turn = async () => {
    if (signal?.aborted) return;
    try {
      if (!document.hidden) await action();
    } catch (error) {
      // The health strip reports a server that fails.
      if (error.status === undefined && error.name !== "AbortError") reportError(error);
    }
    setTimeout(turn, milliseconds);
  };
  setTimeout(turn, milliseconds);
}

export function debounced(milliseconds, action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** Gives a signal for each new request and aborts the one before, so that no old answer wins. */
export function latestOnly(outer) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    return AbortSignal.any([outer, current.signal]);
  };
}
