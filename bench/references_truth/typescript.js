// Prints, for each use of a function or a method in a tree, where the compiler says it is declared.
const path = require("path");
const ts = require("typescript");

const [root, ...files] = process.argv.slice(2);
const settings = ts.readConfigFile(path.join(root, "tsconfig.json"), ts.sys.readFile).config ?? {};
const { options } = ts.parseJsonConfigFileContent(settings, ts.sys, root);
const program = ts.createProgram(files.map((file) => path.join(root, file)), {
  ...options, allowJs: true, noEmit: true, jsx: ts.JsxEmit.Preserve, target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve, moduleResolution: ts.ModuleResolutionKind.Bundler,
});
const checker = program.getTypeChecker();

function place(node) {
  const file = node.getSourceFile();
  return [path.relative(root, file.fileName), file.getLineAndCharacterOfPosition(node.getStart()).line + 1];
}

function isFunction(declared) {
  if (ts.isVariableDeclaration(declared) || ts.isPropertyDeclaration(declared)) {
    return declared.initializer && ts.isFunctionLike(declared.initializer);
  }
  return ts.isFunctionDeclaration(declared) || ts.isMethodDeclaration(declared) || ts.isMethodSignature(declared);
}

function visit(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return;
  if (ts.isMemberName(node) && !ts.isExportAssignment(node.parent) && !ts.isJsxClosingElement(node.parent)) {
    const isShorthand = ts.isShorthandPropertyAssignment(node.parent);
    let symbol = isShorthand ? checker.getShorthandAssignmentValueSymbol(node.parent) : checker.getSymbolAtLocation(node);
    if (ts.isBindingElement(node.parent) && node.parent.name === node && !node.parent.propertyName) {
      symbol = checker.getTypeAtLocation(node.parent.parent).getProperty(node.text);
    }
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    const declarations = (symbol?.declarations ?? []).filter(isFunction);
    if (!declarations.some((one) => one.name === node)) {
      for (const one of declarations) {
        const isOverload = declarations.find((other) => other.parent === one.parent) !== one;
        if (one.name && !isOverload) console.log([one.name.text, ...place(one.name), ...place(node)].join("\t"));
      }
    }
  }
  ts.forEachChild(node, visit);
}

for (const file of files) visit(program.getSourceFile(path.join(root, file)));
