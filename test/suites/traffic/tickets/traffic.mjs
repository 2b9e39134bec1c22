// node traffic.mjs CUSTOMERS: each opens tickets until it is told to stop, lists them and closes one twice.
async function call(method, path, value) {
  const headers = { authorization: `Bearer ${process.env.SERVICE_TOKEN}` };
  if (value) headers["content-type"] = "application/json";
  const url = `http://127.0.0.1:${process.env.PORT}/customers/${path}`;
  const response = await fetch(url, { method, headers, body: JSON.stringify(value) });
  return { status: response.status, text: await response.text() };
}

async function visit(n) {
  const [path, answers] = [`c-${n}/tickets`, []];
  for (const text of ["My invoice is wrong", "The site is down", "Hello?"])
    answers.push(await call("POST", path, { text }));
  answers.push(await call("GET", path));
  const { ticket } = JSON.parse(answers[0].text);
  answers.push(await call("DELETE", `${path}/${ticket}`), await call("DELETE", `${path}/${ticket}`));
  return answers.map(({ status }) => status);
}

console.log(JSON.stringify(await Promise.all(Array.from({ length: Number(process.argv[2]) }, (_, n) => visit(n + 1)))));
