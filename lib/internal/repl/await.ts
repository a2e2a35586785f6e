// Top-level await. The input becomes the body of an async function, and its declarations move out to the global
// scope so that later input sees them.
import type { AnyNode, Program } from 'acorn';
import { lexicalNames, namesBoundBy, outsideFunctions } from './syntax.ts';

type Edit = [start: number, end: number, text: string];

const awaits = (node: AnyNode) =>
  node.type === 'AwaitExpression' ||
  (node.type === 'ForOfStatement' && node.await) ||
  (node.type === 'VariableDeclaration' && node.kind === 'await using');

/**
 * Gives a script whose value is a promise of `{ value }`, so that a value which is itself a promise is shown as
 * one. Undefined if nothing is awaited.
 */
export function wrapAwait(code: string, program: Program): string | undefined {
  const nodes = [...outsideFunctions(program)] as [AnyNode, AnyNode][];
  if (!nodes.some(([node]) => awaits(node))) return undefined;
  const edits: Edit[] = [];
  const lastStatement = program.body.findLast(({ type }) => type !== 'EmptyStatement');
  let hoisted = lexicalNames(program)
    .map((name) => `let ${name};`)
    .join('');

  for (const [node, parent] of nodes) {
    const { start, end } = node;
    const isTop = parent === program;
    if (
      node.type === 'VariableDeclaration' &&
      (node.kind === 'var' || (isTop && !node.kind.endsWith('using')))
    ) {
      const last = node.declarations.at(-1)!.end;
      const inLoopHead = parent.type.startsWith('For') && Reflect.get(parent, 'body') !== node;
      if (node.kind === 'var')
        for (const { id } of node.declarations)
          hoisted += namesBoundBy(id)
            .map((name) => `var ${name};`)
            .join('');
      edits.push([start, start + node.kind.length, inLoopHead ? '' : 'void (']);
      if (!inLoopHead) edits.push([last, end, ');']);
    } else if (isTop && node.type === 'ClassDeclaration') {
      edits.push([start, start, `${node.id!.name} = `], [end, end, ';']);
    } else if (isTop && node.type === 'FunctionDeclaration') {
      hoisted += code.slice(start, end);
      edits.push([start, end, ';']);
    } else if (node === lastStatement && node.type === 'ExpressionStatement') {
      edits.push(
        [start, start, 'return { value: ('],
        code[end - 1] === ';' ? [end - 1, end, ') };'] : [end, end, ') };'],
      );
    }
  }

  let body = '';
  let copied = 0;
  for (const [start, end, text] of edits.sort((a, b) => a[0] - b[0])) {
    body += code.slice(copied, start) + text;
    copied = end;
  }
  return `${hoisted};(async () => {${body}${code.slice(copied)}\n})()`;
}
