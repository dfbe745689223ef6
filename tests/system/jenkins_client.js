// Drives a coordinator with npm's `jenkins`, and prints what it saw. Arguments: a job that ends, and one that does not.
const Jenkins = require("../../web/node_modules/jenkins");

const [quick, endless] = process.argv.slice(2);
const jenkins = new Jenkins({ baseUrl: process.env.JENKINS_URL });

async function until(read, isReady) {
  for (;;) {
    const value = await read();
    if (isReady(value)) return value;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

async function started(name, parameters) {
  const id = await jenkins.job.build({ name, parameters });
  const item = await until(
    () => jenkins.queue.item(id),
    (item) => item.executable,
  );
  return item.executable.number;
}

function followed(name, number) {
  return new Promise((resolve, reject) => {
    let text = "";
    jenkins.build
      .logStream(name, number, { delay: 20 })
      .on("data", (more) => (text += more))
      .on("error", reject)
      .on("end", () => resolve(text));
  });
}

async function main() {
  const first = await started(quick, { ITERATIONS: 4, FAILING: "2" });
  const stream = await followed(quick, first);

  const second = await started(endless);
  const [stopped] = await Promise.all([followed(endless, second), jenkins.build.stop(endless, second)]);

  const id = await jenkins.job.build({ name: endless, parameters: { LABEL: "nowhere" } });
  const queue = await jenkins.queue.list();
  await jenkins.queue.cancel(id);
  return {
    stream,
    stopped,
    log: await jenkins.build.log(quick, first),
    results: [(await jenkins.build.get(quick, first)).result, (await jenkins.build.get(endless, second)).result],
    wasQueued: queue.some((item) => item.id === id),
    item: await until(
      () => jenkins.queue.item(id),
      (item) => !item.buildable,
    ),
    exists: [await jenkins.job.exists(quick), await jenkins.job.exists("absent")],
  };
}

main().then((seen) => console.log(JSON.stringify(seen)));
