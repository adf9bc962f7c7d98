import { remember } from "../core/address.js";
import { ACTIVITY, get, post } from "../core/api.js";
import { latestOnly } from "../core/timers.js";
import ofOneLaptop, { reportView } from "../screens/experiment.js";
import { fill, h } from "../ui/dom.js";
import { formDialog } from "../ui/form.js";
import { button, card, empty, failureIn, heading, notice, teamSelect } from "../ui/parts.js";

const ROUTE = "/api/admin/experiment";
const START = {
  title: "Start an experiment",
  intro: notice(
    "warn",
    "After a first week, two sessions in three get a gentler consult gate, on each laptop that is in hard mode. The guard does not change.",
  ),
  fields: [
    {
      name: "minDays",
      label: "Fewest days",
      type: "number",
      fallback: 28,
      hint: "28 to 56, in whole weeks.",
    },
    {
      name: "sessionsPerArm",
      label: "Sessions an arm",
      type: "number",
      hint: "Weeks are added until each arm has this many. 600 if left empty.",
    },
  ],
  submit: "Start",
};
const STOP = {
  title: "Stop the experiment",
  intro: notice("warn", "Every laptop returns to its own mode. A stopped experiment cannot go on."),
  fields: [],
  submit: "Stop",
};

export default { ...ofOneLaptop, render };

async function render(root, { parameters, signal }) {
  let { team } = parameters;
  const [control, content] = [h("div"), h("div")];
  const nextSignal = latestOnly(signal);

  function asking(label, dialog, action) {
    const onSubmit = async (choices) => {
      await post(`${ROUTE}/${action}`, choices);
      await load();
    };
    return button(label, () => formDialog({ ...dialog, value: {}, onSubmit }), {
      "data-key": "control",
    });
  }

  async function load() {
    const report = await get(ROUTE, { team }, nextSignal());
    const none = empty(
      "flask",
      "No experiment has been run",
      "Start one here. Laptops in hard mode follow the same plan, and their sessions are pooled.",
    );
    fill(content, report ? reportView(report) : card({}, none));
    const isRunning = report?.state.startsWith("A/");
    fill(
      control,
      !team && (isRunning ? asking("Stop…", STOP, "stop") : asking("Start…", START, "start")),
    );
  }

  function change(chosen) {
    remember({ team: (team = chosen) });
    return load().catch(failureIn(content, () => change(chosen)));
  }

  const [names] = await Promise.all([get(`${ACTIVITY}/names`, {}, signal), load()]);
  const teams = teamSelect(names.team, team, change);
  root.append(
    heading(
      "Experiment",
      "Whether a gentler gate would serve the team as well as the hard one.",
      teams,
      control,
    ),
    content,
  );
}
