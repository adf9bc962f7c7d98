// Tasks that wait, each one click away from Compose.

import { link } from "../core/address.js";
import { get, post, request } from "../core/api.js";
import { follow, saveEdit } from "../core/edits.js";
import { h } from "../ui/dom.js";
import { formDialog } from "../ui/form.js";
import { baseName } from "../ui/format.js";
import { button, card, empty, heading, line, toggle } from "../ui/parts.js";
import { PagedTable } from "../ui/table.js";
import { reversed } from "../ui/undo.js";
import { REPO, TASK } from "./compose.js";

const TODOS = "/api/admin/todos";

export default { path: "todo", title: "To do", icon: "check", group: "Advise", key: "t", render };

const draftOf = ({ task, repo, done }) => ({ task, repo, done });

/** Puts `edited` in the place of `todo`. Either may be missing. */
const replace = (message, todo, edited) =>
  saveEdit(message, async () => {
    const saved = await write(todo, edited && draftOf(edited));
    return () => replace(reversed(message), edited && saved, todo);
  });

async function write(todo, draft) {
  if (!todo) return post(TODOS, draft);
  const body = { ...draft, was: draftOf(todo) };
  return (await request(draft ? "PUT" : "DELETE", `${TODOS}/${todo.id}`, { body })).json();
}

async function render(root, { session, signal }) {
  const fields = session.isTeam ? [TASK] : [TASK, REPO];

  function edit(todo) {
    const extras = (form, close) => {
      const remove = () => replace("To-do deleted", todo).then(close);
      return { actions: todo && button("Delete", () => form.run(remove), { kind: "danger" }) };
    };
    formDialog({
      title: todo ? "Edit to-do" : "Add to-do",
      fields,
      value: todo ?? {},
      onSubmit: (edited) => replace(todo ? "To-do saved" : "To-do added", todo, edited),
      extras,
    });
  }

  const doneBox = (todo) => {
    const tick = (done) => replace(done ? "To-do done" : "To-do reopened", todo, { ...todo, done });
    return toggle(`Done: ${todo.task.slice(0, 80)}`, todo.done, tick, { plain: true });
  };
  const composeLink = ({ task, repo, done }) =>
    !done && h("a.button.compact", { href: link("compose", { task, repo }) }, "Compose");
  const columns = [
    { title: "Done", cell: doneBox, width: 40, unnamed: true },
    { title: "Task", cell: (todo) => line(todo.task), opens: true },
    !session.isTeam && {
      title: "Repository",
      cell: (todo) => line(baseName(todo.repo), "soft"),
      width: 180,
      class: "wide",
    },
    { title: "Action", cell: composeLink, width: 100, class: "end", unnamed: true },
  ].filter(Boolean);

  const load = async () => (await get(TODOS, {}, signal)).sort((a, b) => a.done - b.done);
  const advice = "Note a task now. Compose later wraps it with its model and its experts.";
  const list = new PagedTable("To-dos", columns, load, {
    onOpen: edit,
    rowClass: (todo) => todo.done && "off",
    nothing: empty("check", "Nothing to do yet", advice),
  });
  await list.refresh();
  follow(signal, () => list.refresh());
  root.append(
    heading(
      "To do",
      "Tasks that wait for an agent.",
      button("Add to-do", () => edit(), { picture: "plus" }),
    ),
    card({}, list.element),
  );
}
