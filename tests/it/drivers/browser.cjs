// Uses the pages as a person would. Arguments: a sign-in link, a link to a video, and perhaps a
// folder for screenshots of every page.
const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { chromium } = require("playwright-core");

const [signIn, video, shots] = process.argv.slice(2);
const origin = new URL(signIn).origin;

(async () => {
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim(), args: ["--disable-quic"] });
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => /^(data:|about:)/.test(request.url()) || request.url().startsWith(origin) || faults.push(request.url()));
  const look = async (name) => {
    for (const [width, height, colorScheme] of [[390, 800, "dark"], [1280, 800, "light"]]) {
      await page.setViewportSize({ width, height });
      await page.emulateMedia({ colorScheme });
      assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than ${width}`);
      if (shots) await page.screenshot({ path: `${shots}/${name}-${width}.png`, caret: "initial" });
    }
  };

  await page.goto(signIn);
  await look("sign-in");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Add from link" }).click();
  await page.keyboard.type(video);
  await look("add");
  await page.keyboard.press("Enter");
  await page.getByText("Summarising Choosing a lens").waitFor();
  await look("progress");
  console.log("summarising");
  await page.getByText("Which lens suits a portrait").waitFor();
  await look("added");

  await page.getByRole("link", { name: "Library" }).first().click();
  await page.waitForLoadState("load");
  assert((await page.locator(".cover img").evaluateAll((covers) => covers.filter((cover) => cover.naturalWidth).length)) > 0);
  await look("library");
  await page.keyboard.press("/");
  await page.keyboard.type("flattering lenses");
  await page.locator(".card mark", { hasText: "flatters" }).first().waitFor();
  await look("search");
  await page.getByRole("link", { name: "Choosing a lens" }).click();
  await page.getByLabel("Find in the text").fill("nearer eye");
  await page.locator("mark.current").waitFor();
  await look("item");

  await page.getByRole("link", { name: "Ask" }).click();
  await page.getByLabel("Your question").fill("Where should I focus?");
  await page.keyboard.press("Enter");
  await page.locator(".answer", { hasText: "Focus on" }).waitFor();
  assert.equal(await page.locator(".source").count(), 0, "the answer is shown before it is whole");
  console.log("answering");
  await page.locator(".source").waitFor();
  await look("ask");
  await page.locator("a.cite").click();
  assert.match(await page.locator("mark.current").innerText(), /nearer eye/);
  await page.goBack();
  await page.locator(".source").waitFor();

  await page.getByRole("link", { name: "Status" }).click();
  await look("status");
  await page.locator(".problem a").click();
  await page.getByText("Edit", { exact: true }).click();
  await look("blocked");
  await page.getByRole("link", { name: "Data" }).click();
  await look("data");
  await page.getByLabel("Browser bookmarks").setInputFiles({ name: "links.txt", mimeType: "text/plain", buffer: Buffer.from(`${video}\n${video}-gone`) });
  await page.getByRole("button", { name: "Read the file" }).click();
  await page.getByText("New links to fetch: 1").waitFor();
  await look("cost");
  await page.getByRole("button", { name: "Start the import" }).click();
  await page.getByText("Already there: 1 · Kept without text: 0 · Skipped: 1").waitFor();
  await look("imported");

  await context.setExtraHTTPHeaders({ "accept-language": "zh-CN" });
  await page.goto(origin);
  await page.getByRole("button", { name: "我的资料库" }).click();
  await look("chinese");
  assert.deepEqual(faults, []);
  await browser.close();
})();
