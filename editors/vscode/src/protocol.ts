/** The requests that pto-ls adds to LSP. docs/editors.md and docs/views.md describe them. */

import { type Location, type Range, RequestType } from "vscode-languageclient/node";

export type OptionName = "arch" | "level" | "backend" | "sync";
export type FileOptions = Record<OptionName, { value: string; origin: string }>;

const request = <Params, Result>(name: string) =>
  new RequestType<Params, Result, void>(`pto/${name}`);

export const fileOptions = request<{ uri: string; line: number }, FileOptions>("fileOptions");

export const setFileOption = request<{ uri: string; name: OptionName; value: string }, FileOptions>(
  "setFileOption",
);

export const checkWorkspace = request<object, unknown>("checkWorkspace");

export const generatedStatements = request<
  { uri: string; line: number },
  { locations: Location[] }
>("generatedStatements");

export interface Compiled {
  text: string | null;
  /** For each line of the text, the first and last line of the source that it comes from. */
  sources: ([number, number] | null)[];
  error: string | null;
}

export const compiled = request<{ uri: string; output: string }, Compiled>("compiled");

export const kernels = request<{ uri: string }, { kernels: { name: string; line: number }[] }>(
  "kernels",
);

export const passes = request<{ uri: string }, { passes: string[] }>("passes");

export interface Picture {
  svg: string | null;
  error: string | null;
  /** The function that was found, and the line on which it starts. */
  function: string | null;
  line: number | null;
  remarks?: { heading: string; text: string }[];
}

type PictureWanted = { uri: string; line: number; function: string | null; zoom: number };

export const memoryMap = request<PictureWanted, Picture>("memoryMap");

export const timeline = request<PictureWanted, Picture>("timeline");

export const compare = request<
  { uri: string; line: number; text: string; name: string },
  { same: boolean; message: string; range: Range | null }
>("compare");
