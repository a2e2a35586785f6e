'use strict';
const express = require('express');

express().use(express.static(process.env.ROOT)).listen(Number(process.env.PORT), '127.0.0.1');
