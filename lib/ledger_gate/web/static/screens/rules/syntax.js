// The field for a condition, with its syntax at hand. docs/policy.md has the whole of it.

import { h } from "../../ui/dom.js";
import { facts, prose } from "../../ui/parts.js";

const SYNTAX = {
  Compare:
    "`cmd ~= 'text'` contains it, `==` and `!=` are exact, `cmd matches 'regex'`, `path glob 'src/**'`",
  Join: "`and`, `or`, `not` and parentheses",
  Fields:
    "`cmd`, `program`, `path`, `cwd`, `branch`, `statement` (SQL), `loss`, `tool`, or any input of the tool, such as `url` or `content`",
  Commands:
    "`runs('kubectl delete|drain')`, `flag('--force')`, `arg('prod*')`, `sets('RAILS_ENV=production')`, `production()`",
  Files:
    "`reads('*.csv')`, `writes('dist')`, `deletes('data/**')`, `exists()`, `replaces()`, `recursive()`, `loses('changes')`",
  Secrets: "`secret()`, `reveals()`, `carries('token')`, `commits_secret()`",
};

export const CONDITION = {
  name: "when",
  label: "When",
  rows: 2,
  mono: true,
  hint: "Such as `runs('git push') and branch == 'main'`. Other fields are `cmd`, `path`, `cwd` and `program`.",
  help: () =>
    h(
      "details.help",
      h("summary", "Syntax and all fields"),
      facts(Object.entries(SYNTAX).map(([topic, text]) => [topic, prose(text)])),
      h("p", prose("Each is explained under Conditions in `docs/policy.md`.")),
    ),
};
