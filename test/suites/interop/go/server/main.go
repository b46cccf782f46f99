// A server of the Go SDK on stdio.
package main

import (
	"context"
	"fmt"
	"log"
	"path"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type terms struct {
	A int `json:"a"`
	B int `json:"b"`
}

type total struct {
	Sum int `json:"sum"`
}

func add(ctx context.Context, req *mcp.CallToolRequest, in terms) (*mcp.CallToolResult, total, error) {
	progress := &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: 1, Total: 1}
	return nil, total{in.A + in.B}, req.Session.NotifyProgress(ctx, progress)
}

func greet(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	if answer, ok := req.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
		greeting := &mcp.TextContent{Text: fmt.Sprint("Hello, ", answer.Content["name"])}
		return &mcp.CallToolResult{Content: []mcp.Content{greeting}}, nil, nil
	}
	schema := map[string]any{"type": "object", "properties": map[string]any{"name": map[string]any{"type": "string"}}}
	form := &mcp.ElicitParams{Message: "Who?", RequestedSchema: schema}
	return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"who": form}}, nil, nil
}

func note(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	contents := &mcp.ResourceContents{URI: req.Params.URI, Text: "Note " + path.Base(req.Params.URI)}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
}

func review(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	text := &mcp.TextContent{Text: "Review " + req.Params.Arguments["topic"]}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: text}}}, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "go", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "add", Description: "Adds two integers."}, add)
	mcp.AddTool(server, &mcp.Tool{Name: "greet", Description: "Asks for a name."}, greet)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "note", URITemplate: "go://notes/{name}"}, note)
	server.AddPrompt(&mcp.Prompt{Name: "review", Arguments: []*mcp.PromptArgument{{Name: "topic"}}}, review)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
