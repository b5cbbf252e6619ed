// This script shows the API's schema with Swagger UI.
"use strict";

const domNode = document.getElementById("reference");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  // By default, Swagger UI would tell another server where this schema is.
  validatorUrl: null,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
});
