// Node loads this before any program. It does nothing unless that program is a test runner. See plugins.hpp.
"use strict";

function runnerScript() {
  try {
    return require("worker_threads").isMainThread ? require("fs").realpathSync(process.argv[1]) : "";
  } catch (error) {
    return "";
  }
}

const script = runnerScript();
const found =
  /^(.*\/(?:(jest|jest-cli|react-scripts)|(vitest)|(mocha)))\/(?:bin\/_?(?:jest|mocha)|lib\/cli\/cli|scripts\/test|vitest)[.\w]*$/.exec(
    script,
  );
if (found && !require("./journal.cjs").isNested) {
  require(found[2] ? "./jest.cjs" : found[3] ? "./vitest.cjs" : "./mocha.cjs")(found[1]);
}
