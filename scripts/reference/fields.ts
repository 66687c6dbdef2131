// Tables of output fields, from types and their doc comments. A named type gets one table, however often it is used.
import { Node, type Symbol as Property, type Type } from 'ts-morph';
import { anchorOf, code, joinAlike, linkTo, listed, paragraphs, table } from './markdown.js';
import { type Doc, docOf, parseDoc, placeOf } from './source.js';

interface Row {
  /** Where its top-level field is declared. Tables that extend one type have these in common. */
  origin: unknown;
  cells: string[];
  /** What does not fit a cell. */
  note?: { heading: string; text: string };
}

/** The fields of one type. */
export interface Section {
  heading: string;
  doc: Doc;
  /** The first field that holds it, to lead a reader back. */
  heldBy?: string;
  rows: Row[];
}

export interface FieldTablesOptions {
  /** Any node of the program, at which types are resolved. */
  at: Node;
  /** The meaning of a field without a doc comment, by `Heading.path` or else by its name. */
  meanings: Record<string, string>;
  lacks(what: string): void;
}

/** A type of more words than this is given as text, unless it is described where it is declared. */
const MOST_WORDS = 16;
/** A table says "also the fields of" another when that saves this many rows. */
const FEWEST_INHERITED = 3;

/** These say what an entry is about, so they lead its table. */
const LEADING = ['formatVersion', 'id', 'name', 'cell', 'a', 'b', 'arm', 'workload', 'rate'];

const rankOf = (property: Property): number => [...LEADING, property.getName()].indexOf(property.getName());
const formsOf = (type: Type): Type[] =>
  (type.isUnion() ? type.getUnionTypes() : [type]).filter((form) => !form.isUndefined());
const entryOf = (type: Type): Type | undefined => (type.isTuple() ? undefined : type.getNumberIndexType());
/** The compiler's own order of a union changes with unrelated code. */
const byValue = (a: Type, b: Type): number =>
  String(a.getLiteralValue()).localeCompare(String(b.getLiteralValue()), 'en');
const isObject = (type: Type): boolean => (type.isObject() || type.isIntersection()) && !type.isTuple();
const marked = (property: Property, path: string): string => code(path + (property.isOptional() ? '?' : ''));
const ownDoc = (property: Property): Doc => docOf(property.getDeclarations()[0]);

/** The interface or alias in `src/` that a type is, unless it is generic. */
function nameOf(type: Type): Node | undefined {
  const [declaration] = (type.getAliasSymbol() ?? type.getSymbol())?.getDeclarations() ?? [];
  const isNamed = Node.isInterfaceDeclaration(declaration) || Node.isTypeAliasDeclaration(declaration);
  const isOurs = isNamed && !declaration.getSourceFile().isInNodeModules();
  return isOurs && declaration.getTypeParameters().length === 0 ? declaration : undefined;
}

export class FieldTables {
  private readonly sections = new Map<unknown, Section>();
  private readonly noted = new Map<string, string>();
  private shown = 0;

  constructor(private readonly options: FieldTablesOptions) {}

  /** Makes the table of a type, and those of the named types inside it. */
  add(heading: string, type: Type, doc: Doc = docOf(nameOf(type))): Section {
    if ([...this.sections.values()].some((other) => other.heading === heading)) {
      throw new Error(`two types in the outputs are named ${heading}`);
    }
    const section: Section = { heading, doc, rows: [] };
    this.sections.set(nameOf(type) ?? section, section);
    section.rows = formsOf(type)
      .flatMap((form) => form.getProperties())
      .filter((property, index, all) => all.findIndex((other) => other.getName() === property.getName()) === index)
      .sort((a, b) => rankOf(a) - rankOf(b))
      .flatMap((property) => this.rowsOf(property, '', heading));
    return section;
  }

  /** The tables that were made since the last call. */
  takeNew(): Section[] {
    const fresh = [...this.sections.values()].slice(this.shown);
    this.shown = this.sections.size;
    return fresh;
  }

  /** Call it once all tables are made, since it leaves out the rows that another one has. */
  render(section: Section, level: string): string {
    let { rows } = section;
    const bases: string[] = [];
    for (const other of [...this.sections.values()].sort((a, b) => b.rows.length - a.rows.length)) {
      const isBase = other.rows.every(({ origin }) => rows.some((row) => row.origin === origin));
      if (!isBase || other.rows.length < FEWEST_INHERITED || other.rows.length >= section.rows.length) continue;
      rows = rows.filter(({ origin }) => !other.rows.some((row) => row.origin === origin));
      bases.push(linkTo(other.heading));
    }
    return paragraphs(
      `${level} ${section.heading}`,
      [section.doc.lead, section.heldBy && `See ${section.heldBy}.`].filter(Boolean).join(' '),
      section.doc.rest,
      bases.length > 0 && `It has the fields of ${listed(bases)}, and these:`,
      table(['Field', 'Type', 'Meaning'], joinAlike(rows.map(({ cells }) => cells))),
      ...rows.flatMap(({ note }) => (note ? [`#### ${note.heading}`, note.text] : [])),
    );
  }

  private rowsOf(property: Property, within: string, heading: string, top = property): Row[] {
    const { at, meanings, lacks } = this.options;
    const name = property.getName();
    const path = within + name;
    const own = ownDoc(property);
    const { lead, rest } = own.lead ? own : parseDoc(meanings[`${heading}.${path}`] ?? meanings[name] ?? '');
    const [declaration] = property.getDeclarations();
    if (!lead) lacks(`the field ${heading}.${path}${declaration ? ` (${placeOf(declaration)})` : ''}`);

    const type = property.getTypeAtLocation(at);
    const inner = this.unexplained(type, lead);
    const known = this.sections.size;
    const words = own.tags.type ?? this.wordsOf(type, inner?.type);
    for (const made of [...this.sections.values()].slice(known)) made.heldBy ??= `${code(path)} in ${linkTo(heading)}`;

    const note = rest && !this.noted.has(rest) ? { heading: code(`${heading}.${path}`), text: rest } : undefined;
    if (note) this.noted.set(rest, anchorOf(note.heading));
    const cells = [marked(property, path), words, rest ? `${lead} [More](#${this.noted.get(rest)})` : lead];
    const origin = top.getDeclarations()[0] ?? top.getName();
    const below = own.tags.type ? [] : (inner?.type.getProperties() ?? []);
    return [
      { origin, cells, note },
      ...below.flatMap((child) => this.rowsOf(child, `${path}${inner?.marks}.`, heading, top)),
    ];
  }

  /** The unnamed object in a field's type, if its own fields need rows: they have comments, or `lead` skips one. */
  private unexplained(type: Type, lead: string, marks = ''): { type: Type; marks: string } | undefined {
    const form = formsOf(type).find(isObject);
    if (!form || nameOf(form)) return undefined;
    const entry = entryOf(form);
    if (entry) return this.unexplained(entry, lead, `${marks}[]`);
    const isExplained = (child: Property): boolean =>
      child.getDeclarations().length === 0 ||
      /^(p\d\d|max)$/.test(child.getName()) ||
      (!ownDoc(child).lead && (lead.includes(code(child.getName())) || child.getName() in this.options.meanings));
    return form.getProperties().every(isExplained) ? undefined : { type: form, marks };
  }

  private wordsOf(type: Type, spelledOut?: Type): string {
    const forms = formsOf(type);
    const isLong = forms.filter((form) => form.isStringLiteral()).length > MOST_WORDS;
    const words = forms
      .toSorted((a, b) => Number(a.isNull()) - Number(b.isNull()) || byValue(a, b))
      .map((form) => (isLong && form.isStringLiteral() ? 'text' : this.formWords(form, spelledOut)));
    return listed([...new Set(words)], 'or');
  }

  private formWords(form: Type, spelledOut?: Type): string {
    if (form === spelledOut) return 'object';
    if (form.isBooleanLiteral()) return 'boolean';
    if (form.isLiteral()) return code(String(form.getLiteralValue()));
    if (form.isString()) return 'text';
    if (form.isTuple())
      return `[${form
        .getTupleElements()
        .map((part) => this.wordsOf(part))
        .join(', ')}]`;
    if (!isObject(form)) return form.isUnknown() ? 'any' : form.getText();
    const entry = entryOf(form);
    if (entry) return `list of ${this.wordsOf(entry, spelledOut)}`;
    const declaration = nameOf(form);
    if (declaration && form.getProperties().some((property) => property.getDeclarations().length > 0)) {
      const { heading } = this.sections.get(declaration) ?? this.add(declaration.getSymbolOrThrow().getName(), form);
      return linkTo(heading);
    }
    const value = form.getStringIndexType();
    return value ? `map of ${this.wordsOf(value)}` : this.inlineWords(form);
  }

  private inlineWords(form: Type): string {
    const parts = form.getProperties().map((part) => ({
      name: part.getName() + (part.isOptional() ? '?' : ''),
      words: this.wordsOf(part.getTypeAtLocation(this.options.at)),
    }));
    const names = parts.map(({ name }) => name).join(', ');
    const [first] = parts;
    if (parts.some(({ words }) => words !== first?.words)) {
      return `{${parts.map(({ name, words }) => `${code(name)}: ${words}`).join('; ')}}`;
    }
    const isPercentiles = names === 'p50, p95, p99' && first?.words === linkTo('PercentileEstimate');
    return isPercentiles
      ? `[Percentiles](#${anchorOf('Percentiles')})`
      : `${code(`{${names}}`)} (each ${first?.words})`;
  }
}
