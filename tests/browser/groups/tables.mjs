// biome-ignore-all lint/suspicious/noTemplateCurlyInString: The config expands variables that are written so.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import {
  becomes,
  button,
  content,
  FILES_CONFIG,
  hasHeading,
  hasRows,
  hasUri,
  link,
  open,
  Server,
  SHOP,
  shows,
  times,
  visit,
  workbook,
} from "../harness.mjs";

const VALUES = ["10*20*30", "3~5 or 7~9", "\\\\nas\\_old", "__init__"];
const SALES = `placed,region,total
2024-01-05,North,10.50
2024-01-20,South,4
2024-02-02,North,20
2024-02-09,50% & more,1
`;
const DATABASE = JSON.stringify(SHOP.replace("resourcery.toml", "shop.db"));
const CONFIG = `${FILES_CONFIG}[sources.db]\nkind = "sql"\nurl = ${DATABASE}
[sources.git]\nkind = "git"\npath = "files"\n`;

async function fromMenu(page, column, choices, action) {
  await button(page, `Options for ${column}`).click();
  for (const [label, value] of Object.entries(choices)) {
    const field = page.getByRole("dialog").getByLabel(label, { exact: true });
    await (label === "Value" ? field.fill(value) : field.selectOption(value));
  }
  await button(page, action).click();
}

/** How many pixels of a chart's canvas are opaque and coloured, and so not its grid or its labels. */
const colouredPixels = (chart) =>
  chart.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((red, at) => at % 4 === 0 && data[at + 2] - red > 80).length;
  });

describe("tables", () => {
  let server;
  before(async () => {
    server = new Server({
      "resourcery.toml": CONFIG,
      "files/sales.csv": SALES,
      "files/prices.parquet": readFileSync(new URL("../prices.parquet", import.meta.url)),
      "files/app.log": times(3, (at) => `2024-01-15T09:3${at}:00Z INFO request ${at}\n`),
      "files/years.csv": "region,2025,2024\nNorth,2,1\n",
      "files/values.xlsx": workbook({
        Sizes: [["value"], ...VALUES.map((one) => [one])],
        Teas: [["tea"], ["Assam"]],
      }),
      "files/long.xlsx": workbook({
        Long: [
          ["id", "note"],
          ...Array.from({ length: 3000 }, (_, at) => [`row ${at}`, `*${"x".repeat(200)}*`]),
        ],
      }),
      "files/ragged.csv": `id,note\n${times(40_000, (at) => `${at + 1},${at === 29_999 ? "one,more" : "a note of some length"}\n`)}`,
    });
    const git = (...words) =>
      execFileSync("git", ["-c", "user.name=Ada", "-c", "user.email=a@example.com", ...words], {
        cwd: server.path("files"),
      });
    git("init", "-q");
    for (const subject of ["One", "Two"]) git("commit", "-qm", subject, "--allow-empty");
    await server.start();
  });
  after(() => server.remove());

  test("a sheet shows its values as they are, also as text, and leads to the other sheets", async (t) => {
    const page = await open(t, server, "files:///values.xlsx");
    const rows = [["value"], ...VALUES.map((one) => [one])];
    await hasRows(page, rows);
    await link(page, "Teas").click();
    await hasRows(page, [["tea"], ["Assam"]]);
    await visit(page, "files:///values.xlsx?as=text");
    await hasHeading(page, "Sizes");
    await hasRows(page, rows);
  });

  for (const query of ["", "?as=table", "?as=text"]) {
    test(`part 2 of a long sheet${query} is a table with its header`, async (t) => {
      const page = await open(t, server, `files:///long.xlsx${query}`);
      await link(page, "Next part").click();
      await page.locator(".position", { hasText: "Part 2" }).waitFor();
      await hasRows(page, [["id", "note"]]);
      const [id, note] = await content(page).getByRole("cell").allTextContents();
      assert.match(id, /^row 2\d\d\d$/);
      assert.equal(note, `*${"x".repeat(200)}*`);
    });
  }

  test("columns keep the file's order", async (t) => {
    const page = await open(t, server, "files:///years.csv");
    await hasRows(page, [
      ["region", "2025", "2024"],
      ["North", "2", "1"],
    ]);
  });

  test("a Parquet file keeps its digits and its nulls, also in the statistics", async (t) => {
    const page = await open(t, server, "files:///prices.parquet");
    await hasRows(page, [
      ["id", "price"],
      ["9007199254740993", "10.50"],
      ["9007199254740993", "null"],
      ["2", "0.25"],
    ]);
    await button(page, "Options for id").click();
    await page.getByRole("dialog").getByRole("link", { name: "9007199254740993" }).click();
    await page.locator(".position", { hasText: "2 rows" }).waitFor();
  });

  test("the rows around one with an extra cell can be reached", async (t) => {
    const page = await open(t, server, "files:///ragged.csv");
    const notices = new Set();
    let last;
    for (let part = 1; ; part++) {
      const position = page.locator(".position", { hasText: `Part ${part},` });
      last = /–([\d,]+)/.exec(await position.innerText())[1];
      for (const notice of await page.getByRole("note").allInnerTexts()) notices.add(notice);
      if (!(await link(page, "Next part").count())) break;
      await link(page, "Next part").click();
    }
    assert.equal(last, "39,999");
    assert.match([...notices].join(), /left out.*line 30001 has 3 cells/);
  });

  test("a header sorts, filters, groups and aggregates, and only builds the URI", async (t) => {
    const page = await open(t, server, "files:///sales.csv");
    await link(page, "total").click();
    await hasRows(page, [
      ["placed", "region", "total ↑"],
      ["2024-02-09", "50% & more", "1"],
    ]);
    await fromMenu(page, "region", { Condition: "lacks", Value: "% &" }, "Filter");
    await page.locator(".position", { hasText: "3 rows" }).waitFor();
    await fromMenu(page, "placed", { "A group for each": "month" }, "Group");
    await hasRows(page, [
      ["month(placed)", "count()"],
      ["2024-01", "2"],
      ["2024-02", "1"],
    ]);
    await fromMenu(page, "count()", { "Column to aggregate": "total" }, "Aggregate");
    await fromMenu(page, "sum(total)", { Condition: ">", Value: "15" }, "Filter");
    await hasRows(page, [
      ["month(placed)", "count()", "sum(total)"],
      ["2024-02", "1", "20"],
    ]);
    await hasUri(
      page,
      "files:///sales.csv?as=json&columns=month(placed),count(),sum(total)&where=region.not.like.*\\% &*&where=sum(total).gt.15",
    );
    await page.getByRole("link", { name: "Remove columns=" }).click();
    await page.locator(".position", { hasText: "3 rows" }).waitFor();
  });

  test("a column's statistics are of all rows, and a common value filters", async (t) => {
    const page = await open(t, server, "files:///long.xlsx");
    await button(page, "Options for id").click();
    await page.getByRole("dialog").getByText("rows3000").waitFor();
    await page.keyboard.press("Escape");
    await visit(page, "files:///sales.csv");
    await button(page, "Options for region").click();
    await page.getByRole("dialog").getByRole("link", { name: "North" }).click();
    await page.locator(".position", { hasText: "2 rows" }).waitFor();
  });

  for (const [uri, column, row] of [
    ["db:///order_items", "order_id", ["1001", "2"]],
    ["git:///commits", "author", ["Ada", "2"]],
    ["files:///values.xlsx", "value", ["10*20*30", "1"]],
    ["files:///app.log?as=table", "level", ["info", "3"]],
    ["files:///prices.parquet", "id", ["2", "1"]],
  ]) {
    test(`${uri} has the same grid`, async (t) => {
      const page = await open(t, server, uri);
      await fromMenu(page, column, {}, "Group");
      await hasRows(page, [[column, "count()"], row]);
    });
  }

  test("a grouped answer is a bar or a line chart, with a series for each second key", async (t) => {
    const page = await open(
      t,
      server,
      "files:///sales.csv?columns=month(placed),region,sum(total)",
    );
    const areas = [];
    for (const style of ["Bar", "Line"]) {
      await link(page, `${style} chart`).click();
      const name = `sum(total) by month(placed), as a ${style.toLowerCase()} chart of 2 groups`;
      const chart = page.getByRole("img", { name });
      await becomes(async () => (await colouredPixels(chart)) > 100, true);
      areas.push(await colouredPixels(chart));
      assert.deepEqual(await chart.locator(".u-label").allTextContents(), [
        "At",
        "North",
        "South",
        "50% & more",
      ]);
    }
    assert(areas[0] > 3 * areas[1], String(areas));
  });

  test("SQL joins sources, and keeps a bad statement beside its error", async (t) => {
    const page = await open(t, server);
    await link(page, "SQL").click();
    const box = page.getByRole("textbox", { name: "SQL" });
    const sql = (column) =>
      `SELECT count(${column}) AS "n & 100%"\nFROM "files:///sales.csv", "db:///order_items"`;
    await box.fill(sql("regoin"));
    await page.keyboard.press("Control+Enter");
    await page.locator("#sql-error", { hasText: "regoin" }).waitFor();
    assert.equal(await box.inputValue(), sql("regoin"));
    await box.fill(sql("region"));
    await button(page, "Run").click();
    await hasRows(page, [["n & 100%"], ["24"]]);
    assert.equal(await page.locator("#sql-error").innerText(), "");

    await visit(page, "files:///values.xlsx");
    await link(page, "In SQL").click();
    await becomes(
      () => box.inputValue(),
      'SELECT * FROM "files:///values.xlsx?sheet=Sizes" LIMIT 100',
    );
    await shows(page, "__init__");
  });

  test("the lines of “Save as a resource” give the same answer from the config", async (t) => {
    const uri =
      'query:///?sql=SELECT \'${HOME} {a} \\\' AS "b", count(*) AS n FROM "files:///sales.csv"';
    const rows = [
      ["b", "n"],
      ["${HOME} {a} \\", "4"],
    ];
    const page = await open(t, server, uri);
    await hasRows(page, rows);
    await button(page, "Save as a resource").click();
    await page.getByLabel("Its URI").fill("report://sales");
    await page.getByLabel("Description").fill('Costs "${MUCH}"');
    appendFileSync(
      server.path("resourcery.toml"),
      await page.getByRole("dialog").locator("pre").innerText(),
    );
    await page.keyboard.press("Escape");
    await page.getByRole("treeitem", { name: "report://sales" }).click();
    await hasUri(page, "report://sales");
    await hasRows(page, rows);
  });
});
