'use strict';
const { serve } = require('@hono/node-server');
const { Hono } = require('hono');

const { fetch } = new Hono().get('/', (context) => context.json({ message: 'Hello, World!' }));
serve({ fetch, port: Number(process.env.PORT), hostname: '127.0.0.1' });
