// What every form does with its values, whatever they mean.
import type { Values } from "./routes";

export const blank = (...names: string[]): Values => Object.fromEntries(names.map((name) => [name, ""]));

export const flag = (isSet?: boolean) => String(isSet === true);

export const isFlag = (text = "") => /^(true|false)$/i.test(text);

export function changedValues(original: Values, values: Values): Values {
  return Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== original[name]));
}

/** The values of a link that the form has boxes for. A switch may be written in any case. */
export function valuesFromLink(original: Values, linked: Values): Values {
  const known = Object.entries(linked).filter(([name]) => Object.hasOwn(original, name));
  return Object.fromEntries(
    known.map(([name, value]) => [name, isFlag(original[name]) && isFlag(value) ? value.toLowerCase() : value]),
  );
}

const MENU_OF_WORDS = /^(among|find|needs|source|(vs\d*_)?tool)$/;

/** For the forms of grinds, whose menus have their words in lower case. */
export function withMenusInLowerCase(linked: Values): Values {
  return Object.fromEntries(
    Object.entries(linked).map(([name, value]) => [name, MENU_OF_WORDS.test(name) ? value.toLowerCase() : value]),
  );
}
