// The token lasts as long as the tab, and is never put in an address.

// Servers behind one proxy share an origin, and must not get each other's token.
const KEY = `resourcery-token:${location.pathname}`;

export const savedToken = () => sessionStorage.getItem(KEY);

/** @param {string} token */
export const saveToken = (token) => sessionStorage.setItem(KEY, token);

export const forgetToken = () => sessionStorage.removeItem(KEY);
