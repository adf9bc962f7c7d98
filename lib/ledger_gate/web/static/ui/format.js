// Numbers, times and recorded text, as people read them.

const whole = new Intl.NumberFormat();
const brief = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (seconds) => format.format(seconds * 1000);
};

export const count = (number) => whole.format(number);
export const short = (number) => brief.format(number);
export const plural = (number, noun, many = `${noun}s`) =>
  `${count(number)} ${number === 1 ? noun : many}`;
export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;
/** A small amount keeps two digits, so that it never reads as free. */
export const dollars = (amount) =>
  `$${amount.toFixed(amount > 0 && amount < 0.1 ? 1 - Math.floor(Math.log10(amount)) : 2)}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const modelChain = (first, next) => (first === next ? first : `${first}, then ${next}`);
export const baseName = (path) => path.split("/").findLast(Boolean) ?? path;

export const clock = formatter({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
export const hour = formatter({ hour: "2-digit", minute: "2-digit" });
export const day = formatter({ month: "short", day: "numeric" });
export const dayAndHour = formatter({
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
});
export const moment = formatter({ dateStyle: "medium", timeStyle: "medium" });
export const when = (seconds) =>
  (day(seconds) === day(Date.now() / 1000) ? clock : dayAndHour)(seconds);

export function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800
    ? `${Math.floor(seconds / 3600)} h`
    : `${Math.floor(seconds / 86400)} days`;
}

export function ago(seconds) {
  const passed = Date.now() / 1000 - seconds;
  return passed < 60 ? "just now" : `${duration(passed)} ago`;
}

export function elapsed(microseconds) {
  const [size, unit] = microseconds < 1e6 ? [1e3, "ms"] : [1e6, "s"];
  return `${Number((microseconds / size).toPrecision(2))} ${unit}`;
}

/** Spells out the control and direction characters with which a command could disguise itself. */
export const visible = (text) =>
  text.replace(
    /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/g,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** The start of a session's or a subagent's id. A prefix such as `ses_` tells none apart. */
export const shortId = (id) => id.match(/^(?:[a-z]{3}_)?.{0,8}/s)[0];
