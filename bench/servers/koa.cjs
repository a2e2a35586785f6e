'use strict';
const Koa = require('koa');

new Koa()
  .use((context) => {
    context.body = { message: 'Hello, World!' };
  })
  .listen(Number(process.env.PORT), '127.0.0.1');
