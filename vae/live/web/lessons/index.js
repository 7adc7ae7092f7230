import beta from "./beta.js";
import bound from "./bound.js";
import costs from "./costs.js";
import pass from "./pass.js";
import playground from "./playground.js";
import repair from "./repair.js";
import { lesson } from "./shell.js";
import style from "./style.js";

const LESSONS = { pass, costs, beta, bound, style, repair, playground };

export default Object.fromEntries(
  Object.entries(LESSONS).map(([name, build]) => [`learn/${name}`, lesson(build)]),
);
