// The types that the modules share. Only the type checker reads this file.

type Child = Node | string | false | null | undefined;

type Described = { name: string; title?: string; description?: string; mimeType?: string };
type Resource = Described & { uri: string; size?: number };
type Template = Described & { uriTemplate: string };
type Item = { uri: string; mimeType: string; next?: string } & ItemContent;
type ItemContent = { text?: string; blob?: string; preview?: Preview };
type Reply = { items: Item[]; notice?: string };

// The server's typed content. `crates/core/src/pager/preview` makes it, and documents each field.
type Preview = Typed & { bytes: number; addedView?: View; numbers: Measure[]; about: About };
type Typed =
  | (Lines & { kind: "lines"; text: string; name: string; isLog: boolean })
  | (Table & { kind: "table" })
  | { kind: "markdown"; nodes: MarkdownNode[] }
  | { kind: "json"; root: Value }
  | { kind: "folder"; listing: { entries: Resource[] } }
  | { kind: "hits"; answer: Hits };
type View = [name: string, value: string];
type Measure = [name: string, value: number];
type About = Record<"views" | "sheets" | "outline", Link[]> & Traits;
type Traits = { isOutlineCut: boolean; isLocalFolder: boolean; log?: Log };
type Link = { label: string; uri: string; isCurrent?: boolean; depth?: number; mode?: Mode };
type Log = { entries: string; time?: string; hasEntries: boolean; isStream: boolean };
type Lines = { firstLine?: number; styles?: string[] };
type Table = { columns: Column[]; rows: Cells[]; isGrouped: boolean; entryUris: string[] };
type Column = { name: string; isNumeric: boolean; isAggregate: boolean };
type Cells = (string | null)[];
type MarkdownNode = string | Block;
type Block = { tag: string; value?: string; lines?: [number, number]; children: MarkdownNode[] };
type Value = string | { members?: [string, Value][]; items?: Value[] };
type Hits = { hits: Hit[]; complete: boolean; indexing?: boolean };
type Hit = { uri: string; title: string; snippet: string; line?: number; also?: Hit[] } & Passage;
type Passage = { kind?: string; section?: string; page?: number; text?: string };

type Mode = "preview" | "exact" | "tool" | "template" | "bar" | "line" | `marked:${string}`;
type Route = { mode: Mode; uri: string };
/** A table, its URI, and the chart that the answer to a further question keeps. */
type Question = { uri: string; table: Table; mode?: Mode };

/** What one rendering of a reply needs. */
interface Context {
  /** Aborts when this rendering is replaced. */
  signal: AbortSignal;
  mode: Mode;
  /** What is kept across the updates of an open resource. */
  memory: { folds: Map<string, boolean>; samples: Map<string, number>[] };
  isMarked: (firstLine: number, lastLine?: number) => boolean;
  /** What the page itself has to leave out. */
  notices: string[];
  /** What must be drawn before the page is scrolled. */
  pending: Promise<unknown>[];
}
