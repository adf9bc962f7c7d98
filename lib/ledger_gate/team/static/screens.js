import audit from "./audit.js";
import experiment from "./experiment.js";
import fleet from "./fleet.js";
import teams from "./teams.js";

export default [fleet, teams, experiment, audit];
