// Doc comments are not there at run time, so they are read from the source.
import { type CallExpression, Node, Project, type SourceFile, SyntaxKind } from 'ts-morph';

/** A doc comment. Its first paragraph fits a table's cell, and the rest is Markdown that goes below the table. */
export interface Doc {
  lead: string;
  rest: string;
  /** By name, such as `default`. */
  tags: Record<string, string>;
}

export const oneLine = (text: string): string => text.replace(/\s*\n\s*/g, ' ').trim();

export function parseDoc(comment: string): Doc {
  const text = comment.replace(/^\/\*\*|\*\/$/g, '').replace(/^[ \t]*\* ?/gm, '');
  const [body = '', ...tagged] = text.split(/^ ?@(?=\w)/m);
  const [lead = '', ...rest] = body.trim().split(/\n{2,}/);
  const tags = tagged.map((tag) => `${oneLine(tag)} `.split(/ (.*?) ?$/, 2));
  return { lead: oneLine(lead), rest: rest.join('\n\n'), tags: Object.fromEntries(tags) };
}

/** The doc comment that stands just before a declaration or a property. */
export function docOf(node: Node | undefined): Doc {
  const holder = Node.isVariableDeclaration(node) ? node.getVariableStatement() : node;
  const comments = holder?.getLeadingCommentRanges().map((range) => range.getText());
  return parseDoc(comments?.findLast((comment) => comment.startsWith('/**')) ?? '');
}

export const placeOf = (node: Node): string =>
  `${node
    .getSourceFile()
    .getFilePath()
    .replace(/^.*\/src\//, 'src/')}:${node.getStartLineNumber()}`;

export function readSource(): Project {
  return new Project({ tsConfigFilePath: 'tsconfig.json' });
}

/** The declaration of a type, constant or function in a file of `src/`, as in `store/manifest.ts#Manifest`. */
export function declarationOf(source: Project, address: string): Node {
  const [path = '', name = ''] = address.split('#');
  const file: SourceFile = source.getSourceFileOrThrow(`src/${path}`);
  const found =
    file.getInterface(name) ?? file.getTypeAlias(name) ?? file.getVariableDeclaration(name) ?? file.getFunction(name);
  if (!found) throw new Error(`src/${path} declares no ${name}, which the reference is made from`);
  return found;
}

/** Every call of a function or method of this name. */
export function callsOf(source: Project, name: string): CallExpression[] {
  return source
    .getSourceFiles()
    .filter((file) => file.getFullText().includes(`${name}(`))
    .flatMap((file) => file.getDescendantsOfKind(SyntaxKind.CallExpression))
    .filter((call) => call.getExpression().getText().split('.').at(-1) === name);
}

/** The text of each comment's `@tag name,name text`, by name. */
export function taggedIn(source: Project, tag: string): Map<string, string> {
  const pattern = new RegExp(`@${tag} (\\S+) ([^]*?)(?=\\n\\s*\\* @\\w|\\*/)`, 'g');
  return new Map(
    source
      .getSourceFiles()
      .flatMap((file) => [...file.getFullText().matchAll(pattern)])
      .flatMap(([, names = '', text = '']) =>
        names.split(',').map((name) => [name, oneLine(text.replace(/^\s*\* ?/gm, ''))] as const),
      ),
  );
}
