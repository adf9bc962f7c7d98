// The field for a condition, and the page that explains its syntax.

import { link } from "../../core/address.js";
import { h } from "../../ui/dom.js";
import { body, card, facts, heading, prose } from "../../ui/parts.js";

export const CONDITION = {
  name: "when",
  label: "When",
  rows: 2,
  mono: true,
  hint: "Such as `runs('git push') and branch == 'main'`. Other fields are `cmd`, `path`, `cwd` and `program`.",
  // In another tab, so that the form keeps what was typed.
  help: () =>
    h(
      "a.help",
      { href: link("not-allowed/syntax"), target: "_blank" },
      "Syntax and all fields (opens a new tab)",
    ),
};

const TOPICS = [
  {
    title: "Comparisons",
    about:
      "Join these and predicates with `and`, `or`, `not` and parentheses. Any other text is looked for anywhere in the call's input. In quotes, a backslash escapes only the quote or another backslash.",
    entries: {
      "`cmd == 'make'`, `cmd != 'make'`": "Is, or is not, exactly this text",
      "`cmd ~= 'deploy'`": "Contains the text, in any letter case",
      "`cmd matches '^make (a|b)'`": "Matches in any letter case, as RE2, which has no lookaround",
      "`path glob 'src/**'`":
        "Matches as in `.gitignore`. It takes `{a,b}`, and may start at `/` or `~`",
    },
  },
  {
    title: "Fields",
    about: "What a comparison can test.",
    entries: {
      "`cmd`": "The whole command, and each command inside it",
      "`program`": "The program that a command starts",
      "`path`": "The file: absolute, relative to the project, and where its links lead",
      "`tool`": "The tool's name",
      "`cwd`": "The folder, after any `cd`",
      "`branch`": "The branch that a git command names, or else the current one",
      "`statement`": "One SQL statement, without comments and literals",
      "`loss`":
        "What removing the path would cost: `system`, `project`, `history`, `work`, `outside`, `unknown` or `nothing`",
      "`call_fingerprint`": "One exact call. Allow… beside a stopped call writes it for you",
      "Any other": "That field of the tool's input, such as `url` or `options.force`",
    },
  },
  {
    title: "Predicates",
    about:
      "They look at the parsed command, even behind `sudo` or `sh -c`, so `runs('git push')` does not match `echo git push`. All must hold for the same command. Of several arguments, any will do.",
    entries: {
      "`runs('kubectl delete|drain')`":
        "Starts with these words. `*` is a wildcard, and `**` any words",
      "`flag('--force')`": "Has this option",
      "`arg('prod*')`": "Has this operand",
      "`sets('ENV=prod')`": "Sets this variable",
      "`reads('*.csv')`, `writes('dist')`, `deletes('@local-data')`":
        "Does that to a matching path. `@` names a built-in set of paths",
      "`loses('changes')`":
        "Is a git command that puts `changes`, unstaged `edits`, `untracked` or `ignored` files, or unpushed `commits` at stake",
      "`carries('secret')`":
        "Passes on a `secret` file, a `token`, `private` data, a `download`, `decoded` text or a `committed` file",
      "`secret()`, `exists()`, `recursive()`":
        "Acts on a credential file, an existing path, or a whole tree",
      "`replaces()`": "Overwrites a file that has content",
      "`reveals()`, `commits_secret()`": "Shows a secret, or commits one",
      "`production()`": "Names a production target",
      "`remote()`": "Runs on another host or in a container",
      "`shown()`, `passed_on()`, `exported()`":
        "Prints to the agent, to a file or the network, or into `export`",
      "`names_only()`": "Drops the values from `NAME=value` lines",
    },
  },
];

const topicCard = ({ entries, ...topic }) =>
  card(
    topic,
    body(
      facts(
        Object.entries(entries).map((pair) => pair.map(prose)),
        "reference",
      ),
    ),
  );

export const syntaxPage = () => [
  heading("Conditions", "How a rule or an exception says which calls it is about."),
  ...TOPICS.map(topicCard),
];
