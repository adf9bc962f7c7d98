import { get, post, request } from "../core/api.js";
import { footer, openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { formDialog } from "../ui/form.js";
import { dayAndHour } from "../ui/format.js";
import {
  badge,
  block,
  button,
  card,
  copyButton,
  empty,
  heading,
  line,
  notice,
  prose,
  soft,
} from "../ui/parts.js";
import { shortTable } from "../ui/table.js";
import { toast } from "../ui/toast.js";

const TOKENS = "/api/admin/tokens";
const FIELDS = [
  {
    name: "developerId",
    label: "Developer",
    width: "half",
    hint: "Its decisions are recorded under this name.",
  },
  { name: "team", label: "Team", width: "half", hint: "Optional." },
  {
    name: "admin",
    label: "Admin",
    type: "switch",
    hint: "An admin token signs in here, and changes policy and tokens.",
  },
];

export default { path: "tokens", title: "Tokens", icon: "key", group: "Manage", render };

async function render(root, { session, signal }) {
  const list = h("div");
  const search = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Developer, team or id",
    oninput: draw,
  });
  const toolbar = h(".toolbar.row", search);
  let tokens;

  async function load() {
    ({ tokens } = await get(TOKENS, {}, signal));
    tokens.reverse().sort((one, other) => Boolean(one.revokedAt) - Boolean(other.revokedAt));
    draw();
  }

  function draw() {
    toolbar.hidden = !tokens.length;
    const text = search.value.trim().toLowerCase();
    const found = tokens.filter(({ id, developerId, team }) =>
      `${id} ${developerId} ${team}`.toLowerCase().includes(text),
    );
    const nothing = tokens.length
      ? empty("search", "Nothing matches", "Try fewer letters.")
      : empty(
          "key",
          "No tokens yet",
          "Scripts and HTTP hooks need one. The installed hooks do not.",
        );
    const options = { rowClass: (token) => token.revokedAt && "off" };
    fill(list, found.length ? shortTable("Tokens", columns(load), found, options, 100) : nothing);
  }

  async function onSubmit(wanted) {
    showBearer(await post(TOKENS, wanted), session);
    await load();
  }

  const create = () =>
    formDialog({ title: "Create a token", fields: FIELDS, value: {}, submit: "Create", onSubmit });
  await load();
  root.append(
    heading(
      "Tokens",
      session.isTeam ? "Who may join this server, or manage it." : "Who may use the HTTP API.",
      button("Create token", create, { picture: "plus" }),
    ),
    card({}, toolbar, list),
  );
}

const columns = (reload) => [
  {
    title: "Developer",
    cell: (token) => h("span.row", line(token.developerId), token.admin && badge("Admin", "info")),
  },
  { title: "Team", cell: (token) => line(token.team, "soft"), class: "wide" },
  { title: "Id", cell: (token) => line(token.id, "mono soft"), width: 130, class: "wide" },
  {
    title: "Created",
    cell: (token) => soft(dayAndHour(token.createdAt)),
    width: 130,
    class: "roomy",
  },
  {
    title: "State",
    width: 100,
    class: "end",
    unnamed: true,
    cell: (token) =>
      token.revokedAt
        ? badge("Revoked")
        : button("Revoke…", () => confirmRevoking(token, reload), { kind: "compact" }),
  },
];

async function confirmRevoking({ id, developerId }, reload) {
  const warnings = await get(`${TOKENS}/revocation/preview`, { which: id });
  const onSubmit = async () => {
    await request("DELETE", `${TOKENS}/${id}`);
    await reload();
    toast("Token revoked");
  };
  const intro = [
    "It stops working at once, with any console that it signed in. This cannot be undone.",
    ...warnings,
  ].map((text) => notice("warn", text));
  formDialog({
    title: `Revoke the token of ${developerId}?`,
    intro,
    fields: [],
    value: {},
    submit: "Revoke",
    onSubmit,
  });
}

function showBearer({ bearer, developerId }, session) {
  const use = session.isTeam
    ? "Its owner runs `ledger-gate join` with this server's public address, and pastes it."
    : "Send it with each request, as `Authorization: Bearer …`.";
  openDialog(`The token of ${developerId}`, (close) => [
    notice("warn", "Copy it now. Only its hash is kept, so it cannot be shown again."),
    block("Token", bearer),
    h("p.soft", prose(use)),
    footer(
      button("Done", close, { kind: "push" }),
      copyButton("Copy", () => bearer, { kind: "primary" }),
    ),
  ]);
}
