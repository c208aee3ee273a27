// The tree's state: which nodes are open, and the resulting rows.

import { buildSections, isTemplate } from "./nodes.js";

/** @typedef {import("./nodes.js").TreeNode} TreeNode */
/**
 * @typedef {object} Row
 * @property {"heading" | "node" | "more"} kind A `more` row stands for the unread children of its node.
 * @property {TreeNode} node
 * @property {number} level
 * @property {number} position
 * @property {number} siblings
 * @property {string} [title]
 */

/** @param {TreeNode} node */
export const canOpen = (node) => node.icon === "folder" || node.children.length > 0;

export class TreeModel {
  /** @type {import("./nodes.js").Section[]} */
  #sections = [];
  /** @type {Set<string>} */
  #open = new Set();
  /** @type {Row[]} */
  rows = [];

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** Rebuilds the tree from the catalog. Open folders are read first, so that rows do not jump. */
  async reload() {
    const sections = buildSections();
    const [first] = sections;
    if (!this.#sections.length && first?.nodes.length === 1) this.#open.add(first.nodes[0].key);
    if (this.#sections.length) await this.#loadOpen(sections.flatMap(({ nodes }) => nodes));
    this.#sections = sections;
    this.#update();
  }

  /** @param {TreeNode[]} nodes */
  async #loadOpen(nodes) {
    for (const node of nodes.filter((node) => this.isOpen(node))) {
      const before = this.rows.find((row) => row.node.key === node.key)?.node.children.length ?? 0;
      do await this.load(node);
      while (node.loadMore && !node.error && node.children.length < before);
      await this.#loadOpen(node.children);
    }
  }

  /** @param {TreeNode} node */
  isOpen(node) {
    return this.#open.has(node.key) && canOpen(node);
  }

  /** @param {TreeNode} node @param {boolean} isOpen */
  setOpen(node, isOpen) {
    if (isOpen) this.#open.add(node.key);
    else this.#open.delete(node.key);
    // The server announces changes only to listed resources, so reread a folder each time it opens.
    if (!isOpen && !node.loading) node.unload?.();
    node.error = undefined;
    this.#update();
  }

  /**
   * Reads the next batch of a node's children, if there is one.
   * @param {TreeNode} node
   */
  load(node) {
    node.loading ??= node
      .loadMore?.()
      .catch((error) => {
        node.error = error.message;
      })
      .finally(() => {
        node.loading = undefined;
        this.#update();
      });
    return node.loading;
  }

  /**
   * Expands the ancestors of `key`, and returns its node or else the nearest ancestor.
   * @param {string} key
   */
  async reveal(key) {
    /** @type {TreeNode | undefined} */
    let nearest;
    let nodes = this.#sections.flatMap((section) => section.nodes);
    const holdsKey = (/** @type {TreeNode} */ node) =>
      node.children.some((child) => child.key === key);
    for (;;) {
      const node =
        nodes.find((node) => node.key === key) ??
        nodes.find(holdsKey) ??
        nodes.find((node) => key.startsWith(node.key));
      if (!node || node.key === key || !canOpen(node)) return node ?? nearest;
      this.setOpen(node, true);
      if (node.children.every(isTemplate)) await this.load(node);
      nearest = node;
      nodes = node.children;
    }
  }

  #update() {
    /** @type {Row[]} */
    const rows = [];
    /** @type {(nodes: TreeNode[], level: number) => void} */
    const add = (nodes, level) => {
      nodes.forEach((node, index) => {
        const place = { node, position: index + 1, siblings: nodes.length };
        rows.push({ kind: "node", level, ...place });
        if (!this.isOpen(node)) return;
        add(node.children, level + 1);
        if (node.loadMore || !node.children.length)
          rows.push({ kind: "more", level: level + 1, ...place });
      });
    };
    for (const { title, nodes } of this.#sections) {
      rows.push({ kind: "heading", title, node: nodes[0], level: 1, position: 0, siblings: 0 });
      add(nodes, 1);
    }
    this.rows = rows;
    this.onChange();
  }
}
