'use strict';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const randomBytes = (random, size, bound = 256) => Buffer.from(new Uint8Array(size).map(() => random(bound)));

module.exports = { hex, randomBytes };
