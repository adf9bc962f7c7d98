// Prints, for each use of a method in a tree, where javac says it is declared.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

public class Javac {
  public static void main(String[] arguments) throws Exception {
    Path root = Path.of(arguments[0]);
    var compiler = ToolProvider.getSystemJavaCompiler();
    var paths = Arrays.stream(arguments).skip(1).filter(one -> !one.endsWith("-info.java")).map(root::resolve).toList();
    var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(paths);
    var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW", "-Xmaxerrs", "1000000");
    var task = (JavacTask) compiler.getTask(null, null, problem -> {}, options, null, files);
    var units = task.parse();
    task.analyze();
    var trees = Trees.instance(task);
    var positions = trees.getSourcePositions();
    var declared = new HashMap<Element, String>();
    var uses = new ArrayList<Map.Entry<Element, String>>();
    for (var unit : units) {
      String text = unit.getSourceFile().getCharContent(true).toString();
      String path = root.relativize(Path.of(unit.getSourceFile().toUri())) + "\t";
      new TreePathScanner<Void, Void>() {
        @Override public Void visitImport(ImportTree tree, Void none) { return null; }
        @Override public Void visitMethod(MethodTree tree, Void none) {
          long after = tree.getReturnType() == null ? -1 : positions.getEndPosition(unit, tree.getReturnType());
          if (after > 0) {
            long line = unit.getLineMap().getLineNumber(text.indexOf(tree.getName().toString(), (int) after));
            declared.put(trees.getElement(getCurrentPath()), tree.getName() + "\t" + path + line);
          }
          return super.visitMethod(tree, none);
        }
        @Override public Void scan(Tree tree, Void none) {
          if (tree instanceof IdentifierTree || tree instanceof MemberSelectTree || tree instanceof MemberReferenceTree) {
            var used = trees.getElement(new TreePath(getCurrentPath(), tree));
            long end = positions.getEndPosition(unit, tree);
            if (used != null && end > 0) uses.add(Map.entry(used, path + unit.getLineMap().getLineNumber(end)));
          }
          return super.scan(tree, none);
        }
      }.scan(new TreePath(unit), null);
    }
    for (var use : uses) {
      if (declared.containsKey(use.getKey())) System.out.println(declared.get(use.getKey()) + "\t" + use.getValue());
    }
  }
}
