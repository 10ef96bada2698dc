package browser

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// Rect is a part of a tab, in CSS pixels from its top left corner.
type Rect struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Screenshot returns a PNG of a part of the active tab, else of all of it,
// with or without the bar. Its pixels are CSS pixels on any display, so that a
// point read off it can be clicked.
func (w *Window) Screenshot(ctx context.Context, part *Rect, withBar bool) ([]byte, error) {
	var view struct{ Width, Height, Ratio float64 }
	if err := evaluate(ctx, w.page, "(() => ({width: innerWidth, height: innerHeight, ratio: devicePixelRatio}))", nil, &view); err != nil {
		return nil, err
	}
	clip := &page.Viewport{Width: view.Width, Height: view.Height, Scale: 1 / view.Ratio}
	if part != nil {
		clip.X, clip.Y, clip.Width, clip.Height = part.X, part.Y+barHeight, part.Width, part.Height
	} else if !withBar {
		clip.Y, clip.Height = barHeight, view.Height-barHeight
	}
	shot, err := cdp.Call(ctx, w.page, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatPng, Clip: clip})
	return shot.Data, err
}

// Picture is one frame of the live view. It shows the whole window, which is
// Width by Height in CSS pixels, and whose tab begins Top of them down.
type Picture struct {
	JPEG   []byte  `json:"jpeg"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	Top    float64 `json:"top"`
}

// Cast starts or stops the calls of Painted. They come only as the window changes.
func (w *Window) Cast(on bool) error {
	ctx, cancel := context.WithTimeout(w.life, 10*time.Second)
	defer cancel()
	_, err := cdp.Call(ctx, w.page, page.StopScreencast, cdp.Empty{})
	if on && err == nil {
		_, err = cdp.Call(ctx, w.page, page.StartScreencast, page.StartScreencastParams{
			Format: page.StartScreencastFormatJpeg, Quality: new(int64(85)), MaxWidth: 2560, MaxHeight: 1680,
			// Else the last frame of a burst can be dropped, and the view left stale.
			SendLastFrame: new(true),
		})
	}
	return err
}

func (w *Window) painted(frame *page.EventScreencastFrame) {
	w.options.Painted(Picture{frame.Data, frame.Metadata.DeviceWidth, frame.Metadata.DeviceHeight, barHeight})
	// The browser paces itself by these acknowledgements.
	time.AfterFunc(50*time.Millisecond, func() {
		_, _ = cdp.Call(w.life, w.page, page.ScreencastFrameAck, page.ScreencastFrameAckParams{SessionID: frame.SessionID})
	})
}
