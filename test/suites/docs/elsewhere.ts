/** Lines that work on the repository or install from a registry. They are not run here, since CI runs them as named. */
export const RUN_ELSEWHERE: [line: RegExp, where: string][] = [
  [/^npm (install|i) (stagewire|\.\/stagewire-\*\.tgz|@aws-sdk\/client-s3)$/, "test/suites/docs/run"],
  [/^(npm install @duckdb\/node-api|stagewire sql .*)$/, "test/suites/catalog"],
  [/^npm run demo( -- .*)?$/, "test/suites/package/clone.test.ts"],
  [/^npm run bench( -- .*)?$/, "test/suites/bench"],
  [/^npm (ci|test|run (build|lint|typecheck|test:suites( -- .*)?))$/, ".ci/run"],
  [/^(bash )?(\.ci\/run|scripts\/suites\.sh( .*)?)$/, ".ci/run"],
];
