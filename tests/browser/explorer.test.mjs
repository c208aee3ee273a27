// The groups run in one process, so that they can share a browser.

import { after } from "node:test";
import { closeBrowsers } from "./harness.mjs";
import "./groups/assets.mjs";
import "./groups/browsing.mjs";
import "./groups/content.mjs";
import "./groups/tables.mjs";
import "./groups/logs.mjs";
import "./groups/places.mjs";
import "./groups/forms.mjs";
import "./groups/live.mjs";
import "./groups/connection.mjs";
import "./groups/accessibility.mjs";
import "./groups/token.mjs";
import "./groups/origins.mjs";
import "./groups/hostile.mjs";
import "./groups/scale.mjs";

after(closeBrowsers);
