/** Node has no page to draw. See yield.browser.ts. */
export async function yieldToBrowser(): Promise<void> {}
