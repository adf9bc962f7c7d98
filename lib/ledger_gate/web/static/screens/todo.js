// Tasks that wait, each one click away from Compose.

import { link } from "../core/address.js";
import { get, post, request } from "../core/api.js";
import { fill, h } from "../ui/dom.js";
import { formDialog } from "../ui/form.js";
import { baseName } from "../ui/format.js";
import { button, card, empty, heading, line, toggle } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { toastWithUndo } from "../ui/undo.js";
import { REPO, TASK } from "./compose.js";

const TODOS = "/api/admin/todos";

export default { path: "todo", title: "To do", icon: "check", group: "Advise", key: "t", render };

async function render(root, { session, signal }) {
  const list = h("div");
  const fields = session.isTeam ? [TASK] : [TASK, REPO];

  async function load() {
    const todos = await get(TODOS, {}, signal);
    const advice = "Note a task now. Compose later wraps it with its model and its experts.";
    const options = { onOpen: edit, rowClass: (todo) => todo.done && "off" };
    fill(
      list,
      todos.length
        ? table(
            "To-dos",
            columns,
            todos.sort((one, other) => one.done - other.done),
            options,
          )
        : empty("check", "Nothing to do yet", advice),
    );
  }

  async function save({ id, ...body }) {
    await (id ? request("PUT", `${TODOS}/${id}`, { body }) : post(TODOS, body));
    await load();
  }

  async function remove({ id, ...draft }) {
    await request("DELETE", `${TODOS}/${id}`);
    await load();
    toastWithUndo("To-do deleted", () => save(draft));
  }

  function edit(todo = {}) {
    const extras = (form, close) => ({
      actions:
        todo.id &&
        button("Delete", () => form.run(() => remove(todo).then(close)), { kind: "danger" }),
    });
    formDialog({
      title: todo.id ? "Edit to-do" : "Add to-do",
      fields,
      value: todo,
      onSubmit: save,
      extras,
    });
  }

  const doneBox = (todo) =>
    toggle(`Done: ${todo.task.slice(0, 80)}`, todo.done, (done) => save({ ...todo, done }), {
      plain: true,
    });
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

  await load();
  root.append(
    heading(
      "To do",
      "Tasks that wait for an agent.",
      button("Add to-do", () => edit(), { picture: "plus" }),
    ),
    card({}, list),
  );
}
