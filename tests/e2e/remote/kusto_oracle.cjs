// Reads a JSON array of queries, and writes what Microsoft's own parser finds in each.
const { readFileSync } = require("node:fs");
require("@kusto/language-service-next/bridge.min");
require("@kusto/language-service-next/Kusto.Language.Bridge.min");

const { Bridge, Kusto } = globalThis;
const { SyntaxElement, SyntaxKind } = Kusto.Language.Syntax;
const kindNames = new Map(Object.entries(SyntaxKind).map(([name, kind]) => [kind, name]));

function describe(query) {
  const code = Kusto.Language.KustoCode.Parse(query);
  const nodes = new Set([code.Kind]);
  const calls = [];
  const plugins = [];
  SyntaxElement.WalkNodes(code.Syntax, (node) => {
    const kind = kindNames.get(node.Kind);
    nodes.add(kind);
    if (kind === "FunctionCallExpression") calls.push(node.Name.SimpleName);
    if (kind === "EvaluateOperator") plugins.push(node.FunctionCall.Name.SimpleName);
  });
  const valid = Bridge.toArray(code.GetSyntaxDiagnostics()).length === 0;
  return { valid, nodes: [...nodes], calls, plugins };
}

process.stdout.write(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(describe)));
