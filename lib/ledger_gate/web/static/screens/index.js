import activity from "./activity.js";
import agents from "./agents.js";
import compose from "./compose.js";
import experiment from "./experiment.js";
import notAllowed from "./not-allowed.js";
import overview from "./overview.js";
import personas from "./personas.js";
import policy from "./policy.js";
import routing from "./routing.js";
import todo from "./todo.js";
import tokens from "./tokens.js";

export default [
  overview,
  activity,
  policy,
  notAllowed,
  routing,
  personas,
  compose,
  todo,
  agents,
  experiment,
  tokens,
];
