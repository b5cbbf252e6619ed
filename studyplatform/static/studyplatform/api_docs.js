"use strict";

const domNode = document.getElementById("reference");
// Without validatorUrl, Swagger UI would tell another server where this schema is.
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null, deepLinking: true, defaultModelsExpandDepth: 0 });
